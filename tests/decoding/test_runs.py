"""Runs, beams, branches and questions on tiny models."""

import numpy as np
import pytest
import torch

import inspector
from inspector import InspectorError
from inspector.api import jobs
from inspector.core.tasks import Running, Stop, Watcher, answer
from inspector.decoding import loop
from inspector.records.settings import ENGINES
from inspector.records.trace_file import dumps, loads
from tests import libraries, tiny

ANSWER = '{"name":"Al","ok":true,"age":7}'
WORDS = "[a-z]{1,6}( [a-z]{1,6}){0,2}"


def case(family="llama", **options):
    options = {"model": tiny.folder(family), "max_tokens": 60} | options
    return inspector.make_case("Give me a person.", **options)


def run(family="llama", **options):
    return inspector.run(case(family, **options), probes=False)


def assert_exact(trace, family="llama"):
    tiny.assert_scores(trace, tiny.logits(tiny.load(family)[0], trace))


def by_transformers(trace, family, written=(), **options):
    """What generate() returns for the trace's prompt, each sequence up to its stop token."""
    model, _ = tiny.load(family)
    prompt = torch.tensor([[*trace.prompt_tokens, *written]])
    limit = trace.case.max_tokens - len(written)
    rows = model.generate(prompt, max_new_tokens=limit, **options)[:, len(trace.prompt_tokens) :]
    stops = np.ravel(model.generation_config.eos_token_id)
    ends = [[*np.flatnonzero(np.isin(row, stops)), len(row)][0] + 1 for row in rows.numpy()]
    return [row[:end].tolist() for row, end in zip(rows, ends, strict=True)]


@pytest.mark.parametrize("family", ["llama", "sentencepiece", "no-template", "recurrent", "hybrid"])
def test_a_free_run_is_transformers_greedy_one(family):
    trace = run(family, max_tokens=12)
    tokenizer = tiny.load(family)[1]
    messages = [{"role": "user", "content": trace.case.prompt}]
    prompt = (
        tokenizer.apply_chat_template(messages, add_generation_prompt=True)
        if tokenizer.chat_template
        else tokenizer(trace.case.prompt)
    )
    assert list(trace.prompt_tokens) == prompt.input_ids
    assert [tiny.tokens(trace)] == by_transformers(trace, family)


def test_generation_defaults_are_never_applied():
    plain, opinionated = run(max_tokens=20), run("opinionated", max_tokens=20)  # the same weights
    assert tiny.tokens(opinionated) == tiny.tokens(plain)
    assert {step.status for step in opinionated.steps} == {"agreed"}


@pytest.mark.parametrize("family", ["llama", "fast-llama"])
def test_a_seed_does_not_depend_on_guessing_or_batching(family, monkeypatch):
    options = {"schema": tiny.PERSON, "temperature": 1.2, "top_k": 20, "top_p": 0.95}
    cases = [case(family, seed=seed, **options) for seed in range(4)]
    batched = [tiny.tokens(trace) for trace in inspector.run_many(cases, probes=False)]
    guessed = [inspector.run(each, probes=False) for each in cases]
    monkeypatch.setattr(loop.Guesser, "guess", lambda *_: None)
    alone = [tiny.tokens(inspector.run(each, probes=False)) for each in cases]
    assert batched == alone == [tiny.tokens(trace) for trace in guessed]
    assert len({tuple(tokens) for tokens in alone}) == 4
    assert any(step.model_seconds == 0 for trace in guessed for step in trace.steps)


def test_a_drawn_seed_is_kept():
    trace = run(temperature=2.0, max_tokens=8)
    assert tiny.tokens(inspector.run(trace.case)) == tiny.tokens(trace)


@pytest.mark.parametrize("family", ["llama", "fast-llama", "several-stops", "hybrid"])
@pytest.mark.parametrize("options", [{}, {"regex": WORDS}, {"regex": WORDS, "prefill": "re"}])
def test_beams_are_transformers_own(family, options):
    trace = run(family, beams=3, max_tokens=12, engine="lm-format-enforcer", **options)
    # Of the libraries' processors, only this engine's follows the tokens and not the row.
    processors = [libraries.processor(trace.case, *tiny.load(family))] if options else []
    prefill = [step.token for step in trace.steps if step.forced]
    for end in range(len(prefill)):
        written = torch.tensor([[*trace.prompt_tokens, *prefill[:end]]])
        processors[0](written, torch.zeros(1, trace.provenance.vocabulary_size))
    expected = by_transformers(
        trace, family, prefill, num_beams=3, num_return_sequences=3, logits_processor=processors
    )
    assert [tiny.tokens(beam) for beam in trace.beams] == expected
    for beam in trace.beams:
        assert_exact(beam, family)


@pytest.mark.parametrize("engine", ENGINES)
def test_each_beam_has_its_own_masks(engine):
    trace = run(beams=3, schema=tiny.PERSON, engine=engine, whitespace="compact")
    model, tokenizer = tiny.load()
    assert len({beam.id for beam in loads(dumps(trace)).beams}) == 3
    for beam in trace.beams:
        tiny.assert_masks(beam, libraries.masks(beam, model, tokenizer), tiny.logits(model, beam))


@pytest.mark.parametrize("engine", ENGINES)
def test_the_constraint_starts_after_the_thinking(engine):
    thought = "<think>Is it red?</think>"
    options = {"constrain_after": "</think>", "choices": ["yes", "no"], "engine": engine}
    trace = run("thinking", prefill=thought, **options)
    model, tokenizer = tiny.load("thinking")
    assert (trace.text, trace.valid) == (thought + trace.answer, True)
    assert [step.masked for step in trace.steps] == [not step.forced for step in trace.steps]
    counts = [mask.sum() for mask in libraries.masks(trace, model, tokenizer)]
    assert [step.allowed_count for step in trace.steps[trace.answer_step :]] == counts
    assert trace.branch(trace.answer_step, "no").answer == "no"


def test_thinking_that_never_ends_is_never_masked():
    trace = run("thinking", constrain_after="</think>", choices=["yes"], max_tokens=5)
    assert not any(step.masked for step in trace.steps)
    assert (trace.answer, trace.valid) == ("", False)


def test_any_stop_token_ends_a_run():
    parent = run("several-stops", max_tokens=5)
    for stop in (2, 3):
        trace = parent.branch(2, stop)
        assert (len(trace.steps), trace.stop_reason) == (3, "stop")
    scores = torch.from_numpy(tiny.logits(tiny.load("several-stops")[0], parent)).softmax(-1)
    assert parent.steps[0].stop_score == pytest.approx(float(scores[0, 2:4].sum()), rel=1e-3)


def test_a_logit_without_a_token():
    parent = run("spare-logits", max_tokens=4)
    trace = loads(dumps(parent.branch(0, parent.provenance.vocabulary_size - 1)))
    assert trace.offsets[:2] == [0, 0]
    assert_exact(trace, "spare-logits")


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("family", ["llama", "sentencepiece"])
def test_prefill(family, engine):
    trace = run(family, prefill='{"name":"Al",', schema=tiny.PERSON, engine=engine)
    forced = [step for step in trace.steps if step.forced]
    assert trace.text[: trace.offsets[len(forced)]] == '{"name":"Al",'
    assert_exact(trace, family)


def test_a_blocked_prefill_is_refused():
    with pytest.raises(InspectorError, match=r"outlines blocks .* in the prefill"):
        run(prefill="Sure", schema=tiny.PERSON)


@pytest.mark.parametrize("engine", ENGINES)
def test_branches(engine):
    parent = run(regex=r"\d{6}", engine=engine, max_tokens=8)
    allowed, blocked = parent.branch(1, "7"), parent.branch(1, "x")
    lifted = parent.branch(1, mask=False)
    for trace in (allowed, blocked, lifted):
        assert (trace.steps[0], trace.origin.parent) == (parent.steps[0], parent.id)
        assert_exact(trace)
    assert (allowed.valid, allowed.steps[1].status) == (True, "forced")
    assert (blocked.valid, blocked.steps[1].generated.constrained_score) == (False, 0)
    assert not any(step.masked for step in (*blocked.steps[2:], *lifted.steps[1:]))
    assert not blocked.branch(3, "a").steps[3].masked


@pytest.mark.parametrize("family", ["llama", "sentencepiece", "recurrent"])
@pytest.mark.parametrize("text", [ANSWER, '{"name": 5}', " 東京 🙂\n"])
def test_replay(family, text):
    trace = inspector.replay(text, case(family, schema=tiny.PERSON, engine="xgrammar"))
    assert (trace.text, trace.valid, trace.stop_reason) == (text, text == ANSWER, "stop")
    assert all(step.generated.allowed for step in trace.steps) == (text == ANSWER)
    assert_exact(trace, family)


@pytest.mark.parametrize(
    ("family", "name"),
    [
        ("llama", "<|end|>"),
        ("llama", "<|start|>"),
        ("several-stops", "<|eot|>"),
        ("reserved-tokens", "<|reserved|>"),
        ("sentencepiece", "</s>"),
        ("sentencepiece", "<unk>"),
    ],
)
def test_a_special_tokens_name_stays_text(family, name):
    text = f"a {name} b{name}."
    options = {"model": tiny.folder(family), "regex": "[ -~]+", "engine": "llguidance"}
    replayed = inspector.replay(text, "Hi", **options)
    assert (replayed.text, replayed.valid, replayed.stop_reason) == (text, True, "stop")
    checked = jobs.perform(jobs.CheckText(replayed.case, text))
    assert all(each.blocked_step is None or each.spelled_otherwise for each in checked.engines)
    parent = run(family, prefill=text, max_tokens=len(text) + 4)
    assert parent.text.startswith(text)
    assert parent.branch(0, text).text.startswith(text)
    assert b"".join(each.piece for each in jobs.perform(jobs.LookUp(parent, 0, text))) == (
        text.encode()
    )


def test_a_special_tokens_name_alone_is_that_token_at_a_step():
    parent = run(max_tokens=4)
    assert tiny.tokens(parent.branch(1, "<|end|>")) == [parent.steps[0].token, 2]
    assert [each.token for each in jobs.perform(jobs.LookUp(parent, 1, "<|end|>"))] == [2]


def test_a_stop_token_s_name_at_the_end_of_a_replay_is_its_ending():
    trace = inspector.replay("ab<|end|>", "Hi", model=tiny.folder(), regex="[a-z]+")
    assert (trace.text, trace.valid, tiny.tokens(trace)[-1]) == ("ab", True, 2)


def test_special_thinking_tags_stay_tokens():
    options = {"model": tiny.folder(), "constrain_after": "<|eot|>", "regex": "[ -~]+"}
    trace = inspector.replay("<|start|>a<|end|>b<|eot|>c<|eot|>", "Hi", **options)
    assert [token for token in tiny.tokens(trace) if token < 4] == [1, 3, 2]
    assert (trace.text, trace.answer) == ("a<|end|>bc<|eot|>", "c<|eot|>")


def test_look_up():
    trace = run(regex=r"\d{6}")
    model, tokenizer = tiny.load()
    found = jobs.perform(jobs.LookUp(trace, 1, "5x9"))
    assert [each.allowed for each in found] == [True, False, None]
    written = [*trace.prompt_tokens, trace.steps[0].token, *tokenizer.encode("5x")]
    with torch.no_grad():
        scores = model(torch.tensor([written])).logits[0, -3:].softmax(-1)
    for each, row in zip(found, scores, strict=True):
        assert each.score == pytest.approx(float(row[each.token]), rel=1e-3)
        assert each.rank == 1 + int((row > row[each.token]).sum())
    share = found[0].score / trace.steps[1].allowed_mass
    assert [each.constrained_score for each in found] == pytest.approx([share, 0, 0], rel=1e-3)


def test_engines_at_a_step():
    trace = inspector.replay("{\n" + ANSWER[1:], case(schema=tiny.PERSON, engine="xgrammar"))
    verdicts = jobs.perform(jobs.AskEngines(trace, 2))
    assert verdicts["xgrammar"] == [each.allowed for each in trace.steps[2].candidates]
    assert verdicts["outlines"] == "never gets here: it blocks step 1"


def test_engines_have_no_say_during_the_thinking():
    options = {"constrain_after": "</think>", "choices": ["yes", "no"]}
    trace = run("thinking", prefill="<think>Hm</think>", **options)
    assert {*jobs.perform(jobs.AskEngines(trace, 1)).values()} == {
        "has no say before the constraint starts"
    }


@pytest.mark.parametrize("family", ["llama", "sentencepiece"])
def test_check_text(family):
    good = jobs.perform(jobs.CheckText(case(family, schema=tiny.PERSON), ANSWER))
    assert good.validation.valid
    assert all(each.blocked_step is None or each.spelled_otherwise for each in good.engines)
    bad = jobs.perform(jobs.CheckText(case(family, regex=r"\d+ kg"), "2~ kg"))
    assert bad.validation.valid is False
    assert {(each.before, each.piece[:1], each.spelled_otherwise) for each in bad.engines} == {
        ("2", b"~", False)
    }


def test_check_text_skips_the_thinking():
    thinking = case("thinking", constrain_after="</think>", regex=r"\d+")
    assert jobs.perform(jobs.CheckText(thinking, "<think>Hm</think>12")).validation.valid
    checked = jobs.perform(jobs.CheckText(thinking, "<think>Hm</think>1x"))
    assert {(each.before, each.piece) for each in checked.engines} == {("<think>Hm</think>1", b"x")}


def test_a_dead_end_stops_the_run_and_says_so():
    options = {"engine": "lm-format-enforcer"}  # it has no way to spell a character in parts
    for beams in (1, 2):
        trace = run(regex="ab東", beams=beams, **options)
        assert (trace.text, trace.stop_reason, trace.valid) == ("ab", "dead-end", False)
        with pytest.raises(InspectorError, match="allows no first token"):
            run(regex="東", beams=beams, **options)


def test_the_context_length_ends_a_run():
    prompt = "~" * 505
    trace = inspector.run(
        prompt, model=tiny.folder("no-template"), regex="[a-z]{99}"
    )  # probed to the edge
    assert (len(trace.steps), trace.stop_reason) == (7, "length")
    cut = inspector.run(trace.case.replace(regex="abcdefghijklmnopqrstuvwxyz", max_tokens=99))
    (finding,) = (each for each in cut.findings if each.kind == "truncated")
    assert "context was full" in finding.message
    assert "holds 512 tokens, and the prompt takes 505" in finding.message
    assert finding not in [fix.finding for fix in cut.fixes()]
    assert "Allow 256 tokens" in [
        fix.title for fix in inspector.run(cut.case.replace(max_tokens=3)).fixes()
    ]
    with pytest.raises(InspectorError, match="reads at most 512"):
        inspector.run(prompt * 2, model=tiny.folder("no-template"))


def test_stop_keeps_the_steps_so_far():
    class Counter(Watcher):
        count = 0

        def token(self, piece, blocked):
            self.count += 1

    long = case(regex="[a-z]{200}")
    running = Running(jobs.Run(long).task(counter := Counter()))
    while counter.count < 3:
        running.resume(answer(running.queries))
    running.resume(Stop())
    trace = running.result
    assert (trace.stop_reason, trace.evidence, len(trace.steps)) == ("stopped", None, counter.count)
    assert inspector.run(long, probes=False).text.startswith(trace.text)
