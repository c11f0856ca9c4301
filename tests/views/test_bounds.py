"""An exact run, cut down to what a server lists: what is shown must hold what was cut away."""

import dataclasses
import math
import random

import numpy as np
import pytest

from inspector.core.bounds import Bounds
from inspector.decoding.remote.steps import Judged, Numbering
from inspector.diagnosis.pressure import field_rows, pressure_at
from inspector.models.remote.output import Position, Scored, Token
from inspector.records.served import Served
from inspector.records.step import record
from inspector.records.trace import Option, Options, held_by, server_id
from inspector.views import figures, tables
from inspector.views.bars import option_bars, step_bars
from inspector.views.pieces import piece
from inspector.views.sight import nats
from inspector.views.tokens import label
from tests.scripted import STOP, object_of, scripted
from tests.views.reading import assert_no_view_leaks, words_of

WRITTEN = ['{"', "a", '":', " ", "1", "2", "}"]
TEXTS = [STOP, *WRITTEN, *(f" {each}" for each in WRITTEN), "\n", ".", "x", "7", "東"]
TOKENS = [Token(text.encode(), id, text == STOP) for id, text in enumerate(TEXTS)]
RUN = scripted("It is 12.", *WRITTEN, schema=object_of(a="integer"))
SERVED = Served(
    address="http://127.0.0.1:1",
    kind="ollama",
    label="Ollama",
    version="0.24.0",
    model="toy",
    route="/api/chat",
    sight="bounded",
)
SEEDS = range(20)


def exact_run(seed):
    draw, steps = np.random.default_rng(seed), []
    for token in map(TEXTS.index, [*WRITTEN, STOP]):
        mask = draw.random(len(TEXTS)) < draw.random()
        mask[token] = True
        steps.append(record(draw.normal(0, 2, len(TEXTS)), mask, token, [0]))
    return dataclasses.replace(
        RUN, steps=tuple(steps), pieces={each.id: each.piece for each in TOKENS}
    )


def as_listed(exact, seed, with_ids=True):
    """Each step keeps a few tokens, some without their flag, and perhaps not the written one."""
    draw, numbering = random.Random(seed), Numbering()
    tokens = [each if with_ids else each._replace(id=None) for each in TOKENS]
    steps = []
    for step in exact.steps:
        top = step.candidates[: draw.choice([0, 1, 3, 8, 15])]
        listed = tuple(Scored(tokens[each.token], math.log(each.score)) for each in top)
        flags = ["?" if draw.random() < 0.2 else "01"[each.allowed] for each in top]
        own = draw.choice([None, math.log(step.generated.score)])
        position = Position(tokens[step.token], own, listed)
        steps.append(numbering.step(Judged(position, flags, penalised=draw.random() < 0.5)))
    return dataclasses.replace(
        exact,
        server=SERVED,
        steps=tuple(steps),
        pieces=numbering.pieces,
        special_tokens=frozenset(numbering.special),
    )


def with_step(listed, flags, written, logprob=None, **judged):
    """A run of one step. `listed` has the probability of each text."""
    numbering = Numbering()
    scored = tuple(Scored(Token(text.encode()), math.log(p)) for text, p in listed.items())
    position = Position(Token(written.encode()), logprob, scored)
    step = numbering.step(Judged(position, list(flags), **judged))
    return dataclasses.replace(
        RUN,
        server=SERVED,
        steps=(step,),
        pieces=numbering.pieces,
        special_tokens=frozenset(),
        stop_reason="length",
    )


def holds(bounds, truth):
    return bounds.low - 2e-6 <= truth <= bounds.high + 2e-6


@pytest.mark.parametrize("seed", SEEDS)
def test_every_bar_holds_its_true_share(seed):
    exact = exact_run(seed)
    cut = as_listed(exact, seed)
    for index, step in enumerate(cut.steps):
        truth = {label(exact, each.token): each for each in exact.steps[index].candidates}
        scored = {label(cut, each.token) for each in step.candidates if each.score > 0}
        rows = step_bars(cut, index, top=3).rows
        for row in rows:
            names = {row.label}
            if row.label.startswith("not listed"):
                names = set(truth) - scored
            elif row.kind == "rest":
                names = scored - {each.label for each in rows}
                assert row.label == f"{len(names)} more"
            elif row.kind != "undecided":
                assert truth[row.label].allowed == (row.kind == "allowed")
            assert holds(row.shares[0], sum(truth[name].score for name in names))
            assert holds(row.shares[1], sum(truth[name].constrained_score for name in names))


@pytest.mark.parametrize("seed", SEEDS)
def test_the_pressure_of_each_step_and_field_holds_the_true_one(seed):
    exact = exact_run(seed)
    cut = as_listed(exact, seed)
    rows = zip(tables.step_rows(cut), tables.step_rows(exact), strict=True)
    for index, (row, truth) in enumerate(rows):
        for name in ("constrained_score", "allowed_mass", "blocked", "pressure"):
            assert holds(Bounds(row[f"{name}_min"], row[f"{name}_max"]), truth[name])
            assert math.isnan(row[name]) or row[name] == pytest.approx(truth[name])
        for shown, true in zip(pressure_at(cut, index), pressure_at(exact, index), strict=True):
            assert holds(shown, true.value)
    totals = {row["path"]: row["pressure"] for row in field_rows(exact)}
    for row in field_rows(cut):
        for shown, true in zip(row["pressure"], totals[row["path"]], strict=True):
            assert holds(shown, true.value)


def test_an_option_s_share_holds_the_true_one():
    draw = random.Random(0)
    for _ in range(200):
        scores = {text: draw.random() / 4 for text in "abcd"}
        options = []
        for text, score in scores.items():
            sure = score * draw.choice([0, draw.random(), 1])
            options.append(Option(text, sure, 0.0, (score - sure) * draw.uniform(1, 3), 1.0))
        place, total = Options(0, "$", "a", tuple(options)), sum(scores.values())
        assert holds(held_by(place.options), total)
        for row in option_bars(place).rows:
            assert holds(row.shares[0], scores[row.label] / total)


@pytest.mark.parametrize("seed", range(4))
def test_no_view_prints_what_stands_for_an_unknown(seed):
    assert_no_view_leaks(as_listed(exact_run(seed), seed, with_ids=seed % 2))


def test_the_figures_of_one_step_as_they_are_read():
    trace = with_step({".": 0.6, "x": 0.1, "7": 0.2}, "0?1", "7")
    assert words_of(piece("bars", step_bars(trace, 0))) == (
        "Unconstrained Constrained ✕ . 60% blocked ? x 10% ≤33% ▶ 7 20% ≥50% not listed 10% ≤50%"
    )
    assert "and wrote 7 (rank 3). 60–80% blocked." in words_of(piece("step", trace, 0))
    _, sure, _, unsure = figures.bars_spec(trace, 0)["data"]
    assert sure["x"] == pytest.approx([0, 0, 0.5, 0])
    assert unsure["text"] == ["", "≤33%", "≥50%", "≤50%"]
    blocked, *_, undecided = figures.timeline_spec(trace)["data"]
    assert blocked["y"] + undecided["y"] == pytest.approx([0.6, 0.2])


@pytest.mark.parametrize(
    ("flags", "penalised", "status", "sentence"),
    [
        ("11", True, "penalised", "2 was allowed; a penalty put 0 ahead of it."),
        ("11", False, "sampled", "2 was allowed; the sampler took 0 ."),
        ("?1", False, "unseen", "whether 2 was blocked is not known."),
    ],
)
def test_a_step_says_why_its_leader_lost(flags, penalised, status, sentence):
    trace = with_step({"2": 0.5, "0": 0.4}, flags, "0", penalised=penalised)
    assert sentence in words_of(piece("step", trace, 0))
    assert "✕" not in piece("bars", step_bars(trace, 0))
    table = words_of(piece("step_table", tables.legible_rows(trace), 0.3))
    assert f" {status} $" in table
    assert (f"{status.capitalize()} means" in table) == (status != "sampled")


def test_a_token_that_is_listed_alone_is_not_taken_for_the_leader():
    trace = with_step({}, "", "7", math.log(0.1))
    row = trace.table().loc[0]
    assert (row.status, row.generated_score) == ("unseen", pytest.approx(0.1))
    assert row[["leading_token", "leading_score", "gap", "rank"]].isna().all()


def test_a_table_gives_only_ids_that_the_model_has():
    exact = exact_run(0)
    assert as_listed(exact, 0, with_ids=False).table().generated_token_idx.isna().all()
    numbering = Numbering()
    parts = [Position(Token(piece, 5), 0.0) for piece in ("東".encode(), "京".encode())]
    steps = tuple(numbering.step(Judged.unknown(each)) for each in parts)
    trace = dataclasses.replace(RUN, server=SERVED, steps=steps, pieces=numbering.pieces)
    assert trace.tokens[1] != server_id(trace.tokens[1])
    assert list(trace.table().generated_token_idx) == [5, 5]


@pytest.mark.parametrize(
    ("low", "high", "text"),
    [(1, 1.001, "1.00"), (1, 2, "1.00–2.00"), (1, math.inf, "≥1.00"), (1e-3, math.inf, "?")],
)
def test_a_pressure_reads_as_what_is_known_of_it(low, high, text):
    assert nats(Bounds(low, high)) == text
