"""What only a server shows: a constraint that it ignored or refused, and its own habits."""

import dataclasses
from collections.abc import Iterator

from inspector.core.json_paths import JsonPath, format_path
from inspector.core.text import in_a_row, one_line, percent, quote
from inspector.diagnosis.arrangement import is_reasoning
from inspector.diagnosis.ladder import SURE
from inspector.diagnosis.override import Override
from inspector.diagnosis.reading import Reading
from inspector.records.finding import Finding, Kind
from inspector.records.trace import Record

SHOWN_KEYS = 6


def unenforced(trace: Record) -> Finding | None:
    """It stands for all that is wrong with an output that had no mask."""
    server = trace.server
    if server is None or not (server.refusal or server.ignored):
        return None
    if server.refusal:
        message = (
            f"{server.title} refused the constraint: “{server.refusal}” "
            "The output shown is its answer without one."
        )
        return Finding(Kind.CONSTRAINT_REFUSED, "harmful", 0, "$", message, "server")
    outcome = "The output is valid only by luck."
    if not trace.valid:
        problems = trace.validation.problems
        outcome = f"The output is invalid: {problems[0].message}." if problems else ""
    message = f"{server.title} took the request without an error, and applied no mask. {outcome}"
    return Finding(Kind.CONSTRAINT_IGNORED, "harmful", 0, "$", message.strip(), "server")


def reordered_keys(reading: Reading) -> Iterator[Finding]:
    """The first object whose keys the server's mask put in another order than the schema's."""
    trace = reading.trace
    if trace.server is None or trace.origin.kind != "run" or trace.engine is None:
        return
    objects: dict[JsonPath, list[str]] = {}
    starts = {each.path: each.start for each in reading.lexemes if each.kind == "key"}
    for path in starts:
        objects.setdefault(path[:-1], []).append(str(path[-1]))
    found = []
    for parent, written in objects.items():
        meant = [key for key in reading.lookup.keys_beside((*parent, written[0])) if key in written]
        written = [key for key in written if key in meant]
        if written != meant:
            first = next(key for key, other in zip(written, meant, strict=True) if key != other)
            step = reading.step_at(starts[*parent, first])
            found.append(_reordering(reading, parent, meant, written, step))
    yield from sorted(found, key=lambda each: each.severity == "cosmetic")[:1]


def _reordering(
    reading: Reading, parent: JsonPath, meant: list[str], written: list[str], step: int
) -> Finding:
    message = (
        f"{reading.trace.enforcer} wrote the keys as {_listed(written)}, and the schema has "
        f"{_listed(meant)}."
    )
    thinking = (key for key in meant if is_reasoning(reading, (*parent, key)))
    late = next((key for key in thinking if written.index(key) > meant.index(key)), None)
    if late is None:
        return Finding(
            Kind.KEYS_REORDERED, "cosmetic", step, format_path(parent), message, "server"
        )
    message += f" So the answer came before {quote(late)}, which could not shape it."
    return Finding(Kind.KEYS_REORDERED, "suspect", step, format_path(parent), message, "server")


def _listed(keys: list[str]) -> str:
    more = ["more"] if keys[SHOWN_KEYS:] else []
    return in_a_row([*map(quote, keys[:SHOWN_KEYS]), *more])


def swayed(override: Override, finding: Finding) -> Finding:
    """Tell a finding as the doing of a penalty or a sampler, where one picked the token."""
    trace, index = override.trace, override.probe.step
    step, server = trace.steps[index], trace.server
    setting = server and (server.penalty if step.penalised else server.sampler)
    is_mask_too = step.allowed[0] == "0"
    if not setting or (is_mask_too and not step.penalised):
        return finding
    passed, taken = (
        f"{quote(trace.token_text(each.token))} ({percent(each.score)})"
        for each in (step.best_allowed, step.generated)
    )
    verb = f"pushed {passed} under {taken}" if step.penalised else f"drew {taken} over {passed}"
    clause = f"{setting.description} {verb}"
    if is_mask_too:
        return dataclasses.replace(finding, message=f"{finding.message} Then {clause}.")
    if finding.is_mapping:
        story = f"Wanted {quote(finding.wanted)}, got {quote(finding.got)}"
    else:
        written = override.reading.text[override.offset :][: len(override.probe.text)]
        wanted, got = (one_line(text, 40) for text in (override.probe.text, written))
        story = f"Wanted to go on `{wanted}`, and wrote `{got}`"
    is_layout = finding.kind in (Kind.LAYOUT, Kind.TOKEN_SPLIT) and finding.severity == "cosmetic"
    if is_layout:
        return override.finding(
            Kind.LAYOUT, "cosmetic", (), f"Only the spelling changed: {clause}."
        )
    # Between tokens that the model itself could not tell apart, no answer was its own.
    is_toss_up = finding.severity == "harmful" and override.leading_score < SURE
    return dataclasses.replace(
        finding,
        severity="suspect" if is_toss_up else finding.severity,
        kind=Kind.PENALTY if step.penalised else Kind.SAMPLER,
        message=f"{story}: {clause}.",
        source="server",
        better_engine=None,
    )
