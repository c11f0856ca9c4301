"""Distributions over the same rows. The pages draw them in HTML, and `plot()` in Plotly."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from inspector.core.bounds import Bounds
from inspector.diagnosis.diagnosed import Diagnosed
from inspector.records.step import Candidate, Step
from inspector.records.trace import Option, Options
from inspector.views.sight import AS_REPORTED, is_output_only
from inspector.views.tokens import label

TITLES = ("Unconstrained", "Constrained")
WORTH_A_ROW = 0.03  # after the mask, for an allowed token that is not among the model's likeliest
ANY_SHARE = Bounds(0.0, 1.0)
RowKind = Literal["allowed", "blocked", "undecided", "rest"]
KINDS: dict[bool | None, RowKind] = {True: "allowed", False: "blocked", None: "undecided"}
MARKS = {"blocked": "✕ ", "undecided": "? "}


def exactly(share: float) -> Bounds:
    return ANY_SHARE if math.isnan(share) else Bounds(share, share)


class Row(NamedTuple):
    label: str
    shares: tuple[Bounds, ...]  # one for each title
    kind: RowKind = "allowed"
    written: bool = False

    @property
    def marks(self) -> str:
        """What stands before the label, so that colour is never the only sign."""
        return MARKS.get(self.kind, "") + ("▶ " if self.written else "")

    def reach(self, side: int) -> float:
        """Where its bar ends. A share of which nothing is known has none."""
        return 0.0 if self.shares[side] == ANY_SHARE else self.shares[side].high


@dataclass(frozen=True)
class Bars:
    rows: Sequence[Row]
    titles: tuple[str, ...] = TITLES
    log: bool = False
    exact: bool = False  # a zero is truly none, where in a trace it may be too small to store

    @property
    def has_bounds(self) -> bool:
        return not all(share.is_exact for row in self.rows for share in row.shares)

    def text(self, row: Row, side: int) -> str:
        if side and row.kind == "blocked":
            return "blocked"
        share = row.shares[side]
        return str(share) if share.high or self.exact else "≈ 0"

    def length(self, share: float) -> float:
        """From 0 to 1."""
        if not self.log or not share:
            return share
        return 1 - math.log10(share) / self.least_power

    @cached_property
    def least_power(self) -> float:
        """Of ten, where a log scale starts."""
        ends = (end for row in self.rows for share in row.shares for end in share if end > 0)
        return math.floor(math.log10(min(ends, default=0.1))) - 0.3


def step_bars(trace: Diagnosed, index: int, top: int = 10, log: bool = False) -> Bars:
    """The likeliest tokens of both distributions, and the mass that they leave."""
    step = trace.steps[index]
    shown = _shown(step, top)
    rows = [
        Row(label(trace, each.token), _shares(each), KINDS[each.allowed], each.token == step.token)
        for each in shown
    ]
    if trace.server is None:
        rows.append(Row("all others", _left_by(step, shown), "rest"))
    elif step.is_scored:
        rows += _rest_on_a_server(step, shown)
    return _as_reported(rows, log) if is_output_only(trace) else Bars(rows, log=log)


def _shares(each: Candidate) -> tuple[Bounds, Bounds]:
    return exactly(each.score), each.constrained


def _shown(step: Step, top: int) -> list[Candidate]:
    ranks = {*range(min(top, len(step.tokens))), step.tokens.index(step.token)}
    allowed = [rank for rank, flag in enumerate(step.allowed) if flag == "1"][:top]
    ranks.update(allowed[:2])
    ranks.update(rank for rank in allowed if step.candidate(rank).constrained.high >= WORTH_A_ROW)
    return [step.candidate(rank) for rank in sorted(ranks)]


def _rest_on_a_server(step: Step, shown: list[Candidate]) -> list[Row]:
    """What the server listed and has no row, apart from what it did not list."""
    listed = [each for each in step.candidates if not math.isnan(each.score)]
    name = "not listed, with ▶" if math.isnan(step.generated.score) else "not listed"
    unlisted = Row(name, _left_by(step, listed), "rest")
    with_a_row = {each.token for each in shown}
    if not (others := [each for each in listed if each.token not in with_a_row]):
        return [unlisted]
    least = math.fsum(each.constrained.low for each in others)
    most = min(
        math.fsum(each.constrained.high for each in others),
        1 - math.fsum(each.constrained.low for each in shown),
    )
    before = exactly(math.fsum(each.score for each in others))
    after = Bounds(least, max(least, most))
    return [Row(f"{len(others)} more", (before, after), "rest"), unlisted]


def _left_by(step: Step, some: list[Candidate]) -> tuple[Bounds, Bounds]:
    before = exactly(_rest(each.score for each in some))
    if step.allowed_count == sum(each.allowed is True for each in some):
        return before, exactly(0.0)
    least = _rest(each.constrained.high for each in some)
    return before, Bounds(least, _rest(each.constrained.low for each in some))


def _rest(shares: Iterable[float]) -> float:
    rest = 1 - math.fsum(shares)
    return rest if rest > 1e-6 else 0.0  # below that, it is rounding


def _as_reported(rows: list[Row], log: bool) -> Bars:
    """No token is told from another by a mask that could not be seen."""
    plain = [
        row._replace(shares=row.shares[:1], kind="rest" if row.kind == "rest" else "allowed")
        for row in rows
    ]
    return Bars(plain, (AS_REPORTED,), log)


def option_bars(place: Options) -> Bars:
    """Whole options. The model's side is shared out among them, to be read against the mask's."""
    rows = [
        Row(
            option.text,
            (_among(option, place.options), option.constrained_bounds),
            written=option.text == place.chosen,
        )
        for option in sorted(place.options, key=lambda option: -option.score)
    ]
    return Bars(rows, ("Scored as whole options", "Token by token, under the mask"))


def _among(option: Option, options: Sequence[Option]) -> Bounds:
    """It is least when the others have all their slack, and most when it has its own."""
    total = math.fsum(each.score for each in options)
    others = math.fsum(each.score_slack for each in options if each is not option)
    own = option.score_slack
    return Bounds(
        option.score / (total + others or 1.0), (option.score + own) / (total + own or 1.0)
    )
