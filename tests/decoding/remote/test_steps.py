"""From a server's short lists to steps: held to whole distributions that are known."""

import math

import numpy as np
import pytest

from inspector.decoding.remote.alignment import align
from inspector.decoding.remote.exact import from_both_lists
from inspector.decoding.remote.steps import Judged, Numbering
from inspector.models.remote.output import Output, Position, Scored, Token, position_of
from inspector.records.step import record
from inspector.records.trace import server_id

SIZE, LISTED = 300, 20


def token(id):
    return Token(f"t{id}".encode(), int(id))


def listing(logits, written, named=token):
    logprobs = logits - np.logaddexp.reduce(logits)
    top = np.argsort(-logprobs)[:LISTED]
    return position_of(token(written), logprobs[written], [(named(i), logprobs[i]) for i in top])


def drawn(seed):
    random = np.random.default_rng(seed)
    logits = random.normal(0, random.choice([1, 4]), SIZE)
    mask = random.random(SIZE) < random.choice([0.02, 0.3, 0.95])
    mask[random.integers(SIZE)] = True
    written = int(np.where(mask, logits, -np.inf).argmax())
    return logits, mask, written, record(logits, mask, written, ())


@pytest.mark.parametrize("seed", range(30))
def test_both_lists_give_the_true_figures(seed):
    logits, mask, written, true = drawn(seed)
    q = listing(np.where(mask, logits, -np.inf), written, lambda id: Token(token(id).piece))
    numbering = Numbering()
    step = numbering.step(from_both_lists(listing(logits, written), q, is_greedy=True))
    assert step.allowed_mass == pytest.approx(true.allowed_mass)
    assert step.status == true.status
    for each in step.candidates:
        id = int(numbering.pieces[each.token][1:])
        assert each.allowed in (mask[id], None)
        assert each.score == pytest.approx(math.exp(logits[id] - true.log_total))


@pytest.mark.parametrize("seed", range(30))
def test_the_top_of_p_gives_bounds_that_hold(seed):
    logits, mask, written, true = drawn(seed)
    position = listing(logits, written)
    flags = [
        str(int(mask[each.token.id])) if each.token.id % 7 else "?" for each in position.listed
    ]
    step = Numbering().step(Judged(position, flags))
    low, high = step.allowed_bounds
    assert low - 1e-9 <= true.allowed_mass <= high + 1e-9 and math.isnan(step.allowed_mass)
    for each in step.candidates:
        q = math.exp(logits[each.token] - true.log_total) / true.allowed_mass * mask[each.token]
        assert each.constrained.low - 1e-9 <= q <= each.constrained.high + 1e-9


def test_a_list_that_went_through_a_temperature_is_not_taken_for_q():
    logits = np.linspace(0, -150, SIZE)
    assert from_both_lists(listing(logits, 0), listing(logits / 0.7, 0), False) is None


def test_one_id_with_two_texts_keeps_its_id():
    numbering = Numbering()
    pieces = ["東".encode(), "🙂".encode()]
    positions = (Position(Token(p, 126), -1.0, (Scored(Token(p, 126), -1.0),)) for p in pieces)
    numbers = [numbering.step(Judged.unmasked(each)).token for each in positions]
    assert [numbering.pieces[each] for each in numbers] == pieces
    assert list(map(server_id, numbers)) == [126, 126]


@pytest.mark.parametrize(
    ("tokens", "text", "reasoned", "spelled"),
    [
        (["{", "}", "<|im_end|>"], "{}", False, ["{", "}"]),
        (["```", "json", "\n{", "}", "\n", "```"], "{}\n", False, ["{", "}", "\n"]),
        (["<think>", "1", "</think>", "\n\n", "1"], "1", True, ["1"]),
        (['"', "", "", "東", '"'], '"東"', False, ['"', "", "", "東", '"']),
        (['"', "\ufffd", "\ufffd", "京"], '"東京', False, ['"', "", "東", "京"]),
        (["Hello", "world"], "Hello world", False, ["Hello", " world"]),
        (["a", "b;", "c"], "ab", False, ["a", "b"]),
    ],
)
def test_tokens_are_laid_over_the_text(tokens, text, reasoned, spelled):
    positions = tuple(Position(Token.named(each)) for each in tokens)
    aligned = align(Output(text, True, positions, reasoned=reasoned))
    assert [aligned.positions[index].token.text for index in aligned.text] == spelled
    assert aligned.positions[-1].token.special
    if reasoned:
        assert aligned.text.start == len(tokens) - 1


def test_ollamas_marks_give_back_the_very_bytes():
    positions = tuple(Position(Token.named("\ufffd" * size)) for size in (2, 1, 2, 1))
    aligned = align(Output("東京", False, positions))
    assert [len(each.token.piece) for each in aligned.positions] == [2, 1, 2, 1]


def test_tokens_of_another_text_are_not_used():
    assert align(Output("yes", True, (Position(Token.named("no")),))) is None
