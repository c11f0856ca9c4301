"""A refusal names its cause in the terms of the constraint."""

import re

import pytest

import inspector
from inspector.constraints.constraint import Constraint
from inspector.constraints.patterns import parts_of
from inspector.constraints.validation import validate
from inspector.engines.regex_faults import regex_fault
from tests import tiny

LMFE = "lm-format-enforcer"


def refusal(engine, **constraint):
    with pytest.raises(inspector.InspectorError) as caught:
        inspector.run("Hi", model=tiny.folder(), engine=engine, max_tokens=2, **constraint)
    return str(caught.value)


def holding(rule):
    keys = {"name": {"type": "string", "maxLength": 9}, "a": rule, "z": {"type": "integer"}}
    return {"type": "object", "properties": keys, "required": list(keys)}


@pytest.mark.parametrize(
    ("engine", "pattern", "cause"),
    [
        ("outlines", r"^\d{4}$", r"The whole answer must match anyway, so write `\d{4}`"),
        (LMFE, r"^\d{4}$", "the anchors `^` and `$`"),
        (LMFE, r"^[^$]\$$|^b$", r"write `[^$]\$|b`"),
        ("llguidance", r"\Aab\Z", "write `ab`"),
        ("outlines", r"US$\d", r"`$` at character 3. For the character itself, write `\$`"),
        ("llguidance", r"^a\b$", r"the word boundary `\b` at character 3"),
        ("outlines", r"a(?!b)\w", "the look-ahead `(?!` at character 2"),
        (LMFE, "a(?<=a)b", "the look-behind `(?<=`"),
        ("outlines", r"(?P<x>a)\1", r"the backreference `\1`"),
        ("xgrammar", r"(?P<x>a)\1", "the named group `(?P<x>`"),
        ("xgrammar", '{"a": 1}', r"write `\{`"),
        ("outlines", r"[\w-.]+", r"`[\w-.]` at character 1. Inside brackets"),
        ("outlines", "a東", "it needs `東` whole in one token"),
    ],
)
def test_a_regex(engine, pattern, cause):
    assert cause in refusal(engine, regex=pattern)


@pytest.mark.parametrize(
    ("engine", "rule", "cause"),
    [
        ("llguidance", {"type": "integer", "minimum": 5, "maximum": 2}, "`minimum` 5 and `max"),
        ("outlines", {"type": "array", "minItems": 3, "maxItems": 1}, "no value fits both"),
        ("xgrammar", {"enum": []}, "`enum` lists no value"),
        ("xgrammar", False, "`false` allows no value"),
        ("llguidance", {"type": "array", "uniqueItems": True}, "take `uniqueItems: true`"),
        ("outlines", {"description": "Any value."}, "given no `type`"),
        ("outlines", {"type": "string", "pattern": "^a$|^b$"}, "write `^(a|b)$`"),
        ("llguidance", {"type": "string", "pattern": "^(?=a).$"}, "the look-ahead"),
    ],
)
def test_a_schema(engine, rule, cause):
    message = refusal(engine, schema=holding(rule))
    assert "at $.properties.a, " in message and cause in message


def test_a_fault_behind_a_reference_and_not_an_unused_one():
    phone = {"type": "string", "format": "phone"}
    schema = {"definitions": {"Unused": phone, "Used": holding(phone)}}
    schema |= holding({"type": "array", "items": {"$ref": "#/definitions/Used"}})
    assert "at $.definitions.Used.properties.a, " in refusal("outlines", schema=schema)


def test_an_anchor_is_not_blamed_on_the_model():
    schema = holding({"type": "string", "pattern": "^a"})
    trace = inspector.run("Hi", model=tiny.folder(), schema=schema, max_tokens=1, probes=False)
    assert (trace.attempts[0].outcome, trace.attempts[0].tokenizer_gap) == ("refused", False)


@pytest.mark.parametrize(
    ("engine", "grammar", "cause"),
    [
        ("llguidance", 'root ::= a\na ::= "x" b', "line 2 uses the rule `b`, which is not defined"),
        ("xgrammar", 'answer ::= "x"', "no rule named `root`"),
        ("xgrammar", 'root ::= ("x" a\na ::= "y"', "line 1 has a `(` that is never closed"),
        ("llguidance", 'root ::= "a"\n  | "b"', 'on line 2 (`| "b"`), a rule goes on'),
        ("llguidance", "root ::= [z-a]", "constraint: invalid character class range"),
        ("llguidance", "start: a\na: b", 'on line 2 (`a: b`), unknown name: "b". The'),
        ("xgrammar", "start: a\na: b", "on line 2 (`a: b`), unknown name 'b'. The"),
        ("llguidance", 'start: start "x"', "constraint: no text fits from here. The"),
        ("xgrammar", '<root> ::= "a"', "no angle brackets"),
    ],
)
def test_a_grammar(engine, grammar, cause):
    assert cause in refusal(engine, grammar=grammar)


def test_one_cause_is_said_once():
    assert refusal("auto", regex=r"(a)\1") == (
        "outlines, xgrammar, llguidance and lm-format-enforcer each refused the constraint: "
        r"it cannot take the backreference `\1` at character 4."
    )


def test_the_validator_uses_the_grammars_own_names():
    with pytest.raises(ValueError, match="uses the rule `unit`"):
        validate(Constraint("gbnf", 'root ::= size unit\nsize ::= "1"'), "1")


@pytest.mark.parametrize("pattern", ["^a|b$", "(^a|^b)$", r"(?i)^[$^]\^$", "a(^b)", "(a$)?b", "a^"])
def test_an_offered_pattern_matches_the_same(pattern):
    assert "".join(part.text for part in parts_of(pattern)) == pattern
    fault = regex_fault(pattern, lambda sample: True, in_schema=False)
    if offered := re.search("so write `(.*)`", fault):
        for text in ("", "a", "b", "ab", "$^", "^^"):
            assert bool(re.fullmatch(offered[1], text)) == bool(re.fullmatch(pattern, text))
    else:
        assert pattern in ("a(^b)", "(a$)?b", "a^")
