"""HTML that the pages, the notebook and the reports share. Every text is escaped."""

from collections.abc import Iterable, Sequence
from functools import cache
from html import escape
from importlib import resources
from typing import TYPE_CHECKING, Any

from markupsafe import Markup

from inspector.core.json_paths import format_path
from inspector.core.text import counted, one_line, percent, shortened
from inspector.diagnosis.diagnosed import Diagnosed
from inspector.diagnosis.verdict import MARKS
from inspector.records.trace import held_by
from inspector.views import sight, tables, unconstrained
from inspector.views.bars import option_bars, step_bars
from inspector.views.tokens import PART, inert, label, legible, shading, written_label

if TYPE_CHECKING:
    import jinja2

UNSURE = 0.1  # a token is marked in the strip where this much is undecided


@cache
def asset(name: str) -> Markup:
    return Markup((resources.files("inspector.views") / "templates" / name).read_text("utf-8"))


@cache
def templates() -> jinja2.Environment:
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("inspector.views"),
        autoescape=True,
        finalize=lambda value: inert(value) if type(value) is str else value,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(MARKS=MARKS, asset=asset, strip=strip, label=label)
    environment.globals.update(counted=counted, one_line=one_line, shortened=shortened)
    environment.globals.update(step_bars=step_bars, option_bars=option_bars, held_by=held_by)
    environment.globals.update(sight=sight, tables=tables, unconstrained=unconstrained)
    environment.globals.update(server_keys=server_keys)
    environment.filters.update(percent=percent, path=format_path)
    return environment


def piece(name: str, *arguments: Any) -> str:
    """One macro of templates/pieces.html."""
    return str(getattr(templates().get_template("pieces.html").module, name)(*arguments))


def strip(trace: Diagnosed, marked: int | None = None) -> Markup:
    """The output as tokens, shaded by blocked content. Blocked layout is muted."""
    findings = {each.step: each.severity for each in reversed(trace.serious_findings)}
    unsure = _unsure_steps(trace)
    spans = []
    for index, (step, content) in enumerate(zip(trace.steps, shading(trace), strict=True)):
        blocked = step.blocked_bounds.low
        mostly_layout = content < blocked / 2
        classes: list[str] = [findings[index]] if index in findings else []
        classes.append(step.status)
        if step.token in trace.special_tokens:
            classes.append("special")
        if index == marked:
            classes.append("chosen")
        if mostly_layout:
            classes.append("layout")
        if index in unsure:
            classes.append("unsure")
        hover = f"step {index}"
        if not sight.is_output_only(trace):
            hover += f": {step.status}, {sight.blocked_share(step)}"
        attributes = f' data-step="{index}" title="{escape(hover)}"'
        shade = blocked if mostly_layout else content
        spans.append(_span(written_label(trace, index), shade, classes, attributes))
    return Markup(f'<div class="li-strip" dir="ltr">{"".join(spans)}</div>')


def _unsure_steps(trace: Diagnosed) -> set[int]:
    if sight.is_output_only(trace):  # all of them are, which a sentence says better
        return set()
    return {index for index, step in enumerate(trace.steps) if step.undecided >= UNSURE}


def server_keys(trace: Diagnosed) -> set[str]:
    """Those of the legend's keys that only a server's strip may need, and this one does."""
    if trace.server is None:
        return set()
    written = [written_label(trace, index) for index in range(len(trace.steps))]
    needed = {
        "unsure": bool(_unsure_steps(trace)),
        "part": any(PART in each for each in written),
        "left out": any(token in trace.special_tokens for token in trace.tokens[:-1]),
    }
    return {name for name, is_needed in needed.items() if is_needed}


def streaming_strip(tokens: Sequence[tuple[bytes, float]]) -> Markup:
    """While a run goes on, content cannot be told from layout yet, so all of it is muted."""
    spans = (_span(legible(piece), blocked, ["layout"]) for piece, blocked in tokens)
    return Markup(f'<div class="li-strip li-whole" dir="ltr">{"".join(spans)}</div>')


def _span(text: str, shade: float, classes: Iterable[str], attributes: str = "") -> str:
    style = f' style="--b:{shade:.2f}"' if shade >= 0.005 else ""
    wrap = "<br>" if text.lstrip("␣").startswith("⏎") or text.endswith("⏎") else ""
    return f'<span class="{" ".join(classes)}"{style}{attributes}>{escape(text)}</span>{wrap}'
