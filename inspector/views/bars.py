"""Two distributions over the same rows. The pages draw them in HTML, and `plot()` in Plotly."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from inspector.core.text import percent
from inspector.diagnosis.diagnosed import Diagnosed
from inspector.records.step import Candidate, Step
from inspector.records.trace import Options
from inspector.views.tokens import label

TITLES = ("Unconstrained", "Constrained")
WORTH_A_ROW = 0.03  # after the mask, for an allowed token that is not among the model's likeliest


class Row(NamedTuple):
    label: str
    shares: tuple[float, float]
    kind: Literal["allowed", "blocked", "rest"] = "allowed"
    written: bool = False

    @property
    def marks(self) -> str:
        """What stands before the label, so that colour is never the only sign."""
        return ("✕ " if self.kind == "blocked" else "") + ("▶ " if self.written else "")


@dataclass(frozen=True)
class Bars:
    rows: Sequence[Row]
    titles: tuple[str, str] = TITLES
    log: bool = False
    exact: bool = False  # a zero is truly none, where in a trace it may be too small to store

    def text(self, row: Row, side: int) -> str:
        if side and row.kind == "blocked":
            return "blocked"
        share = row.shares[side]
        return percent(share) if share or self.exact else "≈ 0"

    def length(self, share: float) -> float:
        """From 0 to 1."""
        if not self.log or not share:
            return share
        return 1 - math.log10(share) / self.least_power

    @cached_property
    def least_power(self) -> float:
        """Of ten, where a log scale starts."""
        shares = (share for row in self.rows for share in row.shares if share > 0)
        return math.floor(math.log10(min(shares, default=0.1))) - 0.3


def step_bars(trace: Diagnosed, index: int, top: int = 10, log: bool = False) -> Bars:
    """The likeliest tokens of both distributions, and the mass that they leave."""
    step = trace.steps[index]
    shown = _shown(step, top)
    rows = [
        Row(
            label(trace, each.token),
            (each.score, each.constrained_score),
            "allowed" if each.allowed else "blocked",
            each.token == step.token,
        )
        for each in shown
    ]
    more_allowed = step.allowed_count > sum(each.allowed for each in shown)
    rest = (_rest(rows, 0), _rest(rows, 1) if more_allowed else 0.0)
    return Bars([*rows, Row("all others", rest, "rest")], log=log)


def _shown(step: Step, top: int) -> list[Candidate]:
    ranks = {*range(min(top, len(step.tokens))), step.tokens.index(step.token)}
    allowed = [rank for rank, flag in enumerate(step.allowed) if flag == "1"][:top]
    ranks.update(allowed[:2])
    ranks.update(rank for rank in allowed if step.candidate(rank).constrained_score >= WORTH_A_ROW)
    return [step.candidate(rank) for rank in sorted(ranks)]


def _rest(rows: list[Row], side: int) -> float:
    rest = 1 - math.fsum(row.shares[side] for row in rows)
    return rest if rest > 1e-6 else 0.0  # below that, it is rounding


def option_bars(place: Options) -> Bars:
    """Whole options. The model's side is shared out among them, to be read against the mask's."""
    options = sorted(place.options, key=lambda option: -option.score)
    total = math.fsum(option.score for option in options) or 1.0
    rows = [
        Row(
            option.text,
            (option.score / total, min(1.0, option.constrained_score)),
            written=option.text == place.chosen,
        )
        for option in options
    ]
    return Bars(rows, ("Scored as whole options", "Token by token, under the mask"))
