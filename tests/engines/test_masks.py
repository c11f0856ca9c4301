"""Our mask is the library's own, at every step and over the whole vocabulary."""

import numpy as np
import pytest

import inspector
from inspector.api import jobs
from inspector.core.tasks import Watcher, drive
from inspector.decoding.local import LocalHost
from inspector.records.settings import ENGINES
from tests import libraries, tiny

GRAMMAR_ENGINES = ("xgrammar", "llguidance")
LARK = 'start: item ("," item)~1..3\nitem: "yes" | "no" | NUMBER\nNUMBER: /[0-9]{1,2}/\n'
GBNF = 'root ::= item ("," item){1,3}\nitem ::= "yes" | "no" | [0-9] [0-9]?\n'
CONSTRAINTS = {
    "schema": {"schema": tiny.PERSON},
    "regex": {"regex": r"[a-z]{2,5} \d\.\d{2}( kg)?"},
    "choices": {"choices": ["red", "green or blue", "2.75 (kg)"]},
}
TEXT_FAMILIES = [family for family in tiny.FAMILIES if family != "mllama"]


def checked_run(family="llama", **options):
    """Sampling takes the run along odd spellings that a greedy one would miss."""
    options = {"temperature": 1.5, "seed": 1, "max_tokens": 48} | options
    trace = inspector.run("Give me a person.", model=tiny.folder(family), probes=False, **options)
    model, tokenizer = tiny.load(family)
    theirs = libraries.masks(trace, model, tokenizer)
    enforcer = drive(LocalHost().reopen(trace, True, Watcher())).enforcer()
    for index, expected in enumerate(theirs):
        ours, _ = drive(enforcer.mask(tiny.tokens(trace)[:index]))
        assert np.flatnonzero(ours != expected).tolist() == [], f"step {index} of {trace.text!r}"
    logits = tiny.logits(model, trace)
    tiny.assert_scores(trace, logits)
    tiny.assert_masks(trace, theirs, logits)
    return trace


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("family", TEXT_FAMILIES)
def test_every_family_with_every_engine(family, engine):
    assert checked_run(family, engine=engine, schema=tiny.PERSON).engine == engine


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("family", ["llama", "sentencepiece", "spare-logits", "several-stops"])
@pytest.mark.parametrize("kind", ["regex", "choices"])
def test_regex_and_choices(kind, family, engine):
    trace = checked_run(family, engine=engine, **CONSTRAINTS[kind])
    assert (trace.stop_reason, trace.valid) == ("stop", True)


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize(
    "family", ["reserved-tokens", "several-stops", "sentencepiece", "thinking"]
)
@pytest.mark.parametrize("options", [{"schema": {"type": "string"}}, {"regex": '"[^"]*"'}])
def test_free_text_where_special_tokens_could_fit(options, family, engine):
    trace = checked_run(family, engine=engine, prefill='"a', max_tokens=12, **options)
    assert trace.steps[2].allowed_count > 100


@pytest.mark.parametrize("engine", GRAMMAR_ENGINES)
@pytest.mark.parametrize("grammar", [LARK, GBNF], ids=["lark", "gbnf"])
def test_grammars(grammar, engine):
    trace = checked_run(engine=engine, grammar=grammar)
    assert (trace.stop_reason, trace.valid) == ("stop", True)


@pytest.mark.parametrize(
    ("engine", "whitespace"),
    [
        *((engine, layout) for engine in ENGINES for layout in ("compact", "flexible")),
        *((engine, "spaced") for engine in GRAMMAR_ENGINES),
    ],
)
def test_whitespace(engine, whitespace):
    trace = checked_run(engine=engine, schema=tiny.PERSON, whitespace=whitespace)
    text = {
        "compact": '{"name":"Al","ok":true,"age":7}',
        "spaced": '{"name": "Al", "ok": true, "age": 7}',
        "flexible": "{" + " " * 20 + '"name":"Al",\n"ok" : true,"age":7}',
    }
    taken = {layout: follows(trace.case, text[layout]) for layout in text}
    assert taken == {layout: whitespace in (layout, "flexible") for layout in text}


@pytest.mark.parametrize(
    ("engine", "key_order", "reorders"),
    [
        *((engine, "schema", False) for engine in ENGINES),
        ("xgrammar", "any", True),
        ("xgrammar", "default", False),
        ("lm-format-enforcer", "any", True),
        ("lm-format-enforcer", "default", True),
    ],
)
def test_key_order(engine, key_order, reorders):
    trace = checked_run(engine=engine, schema=tiny.PERSON, key_order=key_order)
    assert follows(trace.case, '{"ok":true,"age":7,"name":"Al"}') == reorders


def follows(case, text):
    checked = jobs.perform(jobs.CheckText(case, text))
    (mine,) = [each for each in checked.engines if each.attempt.engine == case.engine]
    return mine.blocked_step is None or mine.spelled_otherwise


@pytest.mark.parametrize("engine", GRAMMAR_ENGINES)
@pytest.mark.parametrize("family", ["llama", "sentencepiece"])
def test_a_character_in_several_byte_tokens(family, engine):
    trace = checked_run(family, engine=engine, choices=["東京", "🙂"])
    assert trace.text in ("東京", "🙂")
    assert len(trace.steps) > 4


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"engine": "outlines", "grammar": LARK}, "no setting for grammars, unlike xgrammar or"),
        ({"engine": "llguidance", "schema": tiny.PERSON, "key_order": "any"}, "keys in any order"),
        ({"engine": "xgrammar", "grammar": "root ::= missing"}, "xgrammar refused.*missing"),
        ({"engine": "llguidance", "grammar": "start: missing"}, "llguidance refused.*missing"),
    ],
)
def test_a_refusal_names_its_cause(options, message):
    with pytest.raises(inspector.InspectorError, match=message):
        inspector.run("Hi", model=tiny.folder(), **options)
