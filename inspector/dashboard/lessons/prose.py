"""A lesson's text, with its figures read from its traces: {{person.text}}, {{person.6.p John}}.

The only markup is a blank line, `code` and **bold**. A figure may be a model's text, so it goes in
after the markup has been read.
"""

import math
import re
from collections.abc import Callable, Mapping
from html import escape

from inspector.core.bounds import Bounds
from inspector.core.errors import InspectorError
from inspector.core.text import one_line, percent
from inspector.diagnosis.diagnosed import Diagnosed
from inspector.records.step import Candidate
from inspector.records.trace import Option
from inspector.views.sight import has_a_leader, is_output_only
from inspector.views.tokens import inert, label

_FIGURE = re.compile(r"\{\{([^{}]+)\}\}")
_HALF_A_FIGURE = re.compile(r"\{\{|\{[\w-]++\.[^{}]++\}\}")
_SLOT = "\0"  # `inert` leaves none in the text
RARE = 0.001
_NAME = re.compile(r"([\w-]+)\.(?:(\d{1,6})\.)?(\w+)(?: (.+))?")


def as_text(template: str, traces: Mapping[str, Diagnosed]) -> str:
    for words in _FIGURE.split(template)[::2]:
        if unclosed := _HALF_A_FIGURE.search(words):
            shown = one_line(words[unclosed.start() :], 40)
            raise InspectorError(f"In '{shown}': a figure needs {{{{ before it and }}}} after it.")
    return _FIGURE.sub(lambda found: fact(found[1], traces), template)


def as_html(template: str, traces: Mapping[str, Diagnosed]) -> str:
    pieces = _FIGURE.split(template.strip())
    figures = (escape(inert(fact(name, traces))) for name in pieces[1::2])
    marked = _SLOT.join(escape(inert(piece)) for piece in pieces[::2])
    marked = re.sub(r"`([^`]+)`|\*\*(.+?)\*\*", _tag, marked, flags=re.DOTALL)
    paragraphs = "".join(f"<p>{each}</p>" for each in re.split(r"\n\s*\n", marked) if each)
    return re.sub(_SLOT, lambda _: next(figures), paragraphs)


def _tag(found: re.Match[str]) -> str:
    return f"<code>{found[1]}</code>" if found[1] else f"<b>{found[2]}</b>"


def chance(share: float) -> str:
    """A percentage, or "1 in 210,000" where that would need an exponent."""
    if not 1e-15 < share < RARE:
        return percent(share)
    odds = float(f"{1 / share:.2g}")
    for size, word in ((1e9, "billion"), (1e6, "million")):
        if odds >= size:
            return f"1 in {odds / size:,g} {word}"
    return f"1 in {odds:,.0f}"


def _within(share: Bounds) -> str:
    return chance(share.low) if share.is_exact else str(share)


def _told[Figure](figure: Figure | None) -> Figure:
    if figure is None or (isinstance(figure, float) and math.isnan(figure)):
        raise InspectorError("the run's server did not give this figure.")
    return figure


def fact(name: str, traces: Mapping[str, Diagnosed]) -> str:
    """`run.figure` or `run.step.figure`, then perhaps a space and a token or an option."""
    try:
        if not (parsed := _NAME.fullmatch(name.strip())):
            raise InspectorError("write run.figure or run.step.figure.")
        run, step, figure, subject = parsed.groups()
        trace = _one_of(traces, run, "run")
        known = _of_run(trace, subject) if step is None else _of_step(trace, int(step), subject)
        return _one_of(known, figure, "figure")()
    except InspectorError as error:
        raise InspectorError(f"In '{name.strip()}': {error}") from None


def _of_run(trace: Diagnosed, subject: str | None) -> dict[str, Callable[[], str]]:
    def option() -> Option:
        choices = trace.scored_options
        options = {each.text: each for choice in choices for each in choice.options}
        return _one_of(options, subject or "", "option")

    return {
        "text": lambda: trace.text,
        "valid": lambda: "yes" if trace.valid else "no",
        "ending": lambda: trace.stop_reason,
        "steps": lambda: str(len(trace.steps)),
        "engine": lambda: trace.engine or "none",
        "vocabulary": lambda: f"{_told(trace.provenance.vocabulary_size):,}",
        "whole": lambda: _within(option().score_bounds),
        "masked": lambda: _within(option().constrained_bounds),
    }


def _of_step(trace: Diagnosed, index: int, subject: str | None) -> dict[str, Callable[[], str]]:
    step = trace.steps[trace.step_index(index)]

    def name(token: int) -> str:
        stops = trace.stop_reason == "stop" and token == trace.steps[-1].token
        return "(stop)" if stops else label(trace, token)

    def candidate() -> Candidate:
        if subject is None:
            return step.generated
        return _one_of({name(each.token): each for each in step.candidates}, subject, "token")

    written = {"token": lambda: name(step.token), "status": lambda: step.status}
    if is_output_only(trace):
        return written

    def leader() -> Candidate:
        return _told(step.leading if has_a_leader(step) else None)

    return written | {
        "leader": lambda: name(leader().token),
        "leader_p": lambda: chance(_told(leader().score)),
        "p": lambda: chance(_told(candidate().score)),
        "q": lambda: _within(candidate().constrained),
        "gap": lambda: chance(_told(leader().score - step.generated.score)),
        "blocked": lambda: _within(step.blocked_bounds),
        "allowed": lambda: f"{_told(step.allowed_count):,}",
    }


def _one_of[T](known: Mapping[str, T], name: str, what: str) -> T:
    if name not in known:
        raise InspectorError(f"no {what} '{name}'. There are: {', '.join(list(known)[:12])}.")
    return known[name]
