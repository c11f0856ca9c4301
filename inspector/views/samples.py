"""Samples with and without the mask: what to conclude, and each field's values."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from inspector.core.text import counted, shortened
from inspector.diagnosis.contents import FILLED, contents_of
from inspector.diagnosis.shifts import MISSING, FieldShift, Share, Shift, Sides
from inspector.views.comparison import Results, traces_of
from inspector.views.excerpts import Excerpt, excerpts, unmarked

VALUES_SHOWN = 5  # the commonest of each side
FIELDS_SHOWN = 12
ON_A_SERVER = (
    "Sampled on {server}. A server may not repeat a seed exactly, so two samples of a pair can "
    "differ by chance."
)
NAMED = 60  # characters of a field or a value, in a sentence


class ValueRow(NamedTuple):
    label: Excerpt
    shares: Sides[Share]


class Chart(NamedTuple):
    field: str
    rows: list[ValueRow]  # with one for all the others
    others: list[ValueRow]


def charts(shift: Shift) -> tuple[list[Chart], list[Chart]]:
    """Those to show, and those to fold away: without the mask, a model makes up many keys."""
    usual = [name for name, field in shift.fields.items() if _is_masked_value(field)]
    shown = (usual or list(shift.fields))[:FIELDS_SHOWN]
    folded = [name for name in shift.fields if name not in shown]
    return (
        [_chart(name, shift.fields[name]) for name in shown],
        [_chart(name, shift.fields[name]) for name in folded],
    )


def _is_masked_value(field: FieldShift) -> bool:
    return any(sample.difference(FILLED.values()) for sample in field.samples.masked)


def _chart(name: str, field: FieldShift) -> Chart:
    values = field.values
    kept = set(values) if len(values) <= 2 * VALUES_SHOWN else set(_commonest(values))
    if len(field.options) <= 2 * VALUES_SHOWN:  # that one was never written is worth seeing
        kept.update(field.options)
    labels = excerpts(list(values))
    rows = [ValueRow(labels[value], shares) for value, shares in values.items() if value in kept]
    others = {value: shares for value, shares in values.items() if value not in kept}
    if others:
        rows.append(ValueRow(unmarked(counted(len(others), "other")), field.holding(set(others))))
    if any(share.count for share in field.absent):
        rows.append(ValueRow(unmarked(MISSING), field.absent))
    return Chart(name, rows, [ValueRow(labels[value], shares) for value, shares in others.items()])


def _commonest(values: Mapping[str, Sides[Share]]) -> Iterator[str]:
    """Of each side, so that scattered prose cannot crowd out what the mask leaves."""
    for side in (0, 1):
        counts = {value: shares[side].count for value, shares in values.items()}
        seen = [value for value, count in counts.items() if count]
        yield from sorted(seen, key=lambda value: -counts[value])[:VALUES_SHOWN]


def shared_notes(shift: Shift) -> list[str]:
    """Those that hold for every masked sample, such as that another model stood in."""
    notes = [trace.verdict.notes for trace in shift.samples.masked]
    if not notes:
        return []
    shared = [note for note in notes[0] if all(note in each for each in notes)]
    server = shift.samples.masked[0].server
    return [ON_A_SERVER.format(server=server.title), *shared] if server else shared


def sample_conclusion(shift: Shift, results: Results) -> str:
    """What the mask did to the answers. Samples are not probed, so never which one is right."""
    traces = traces_of(results).values()
    if not traces:
        return "No sample ran, so there is nothing to compare."
    if not shift.pairs:
        return "No seed ran both with and without the mask, so nothing shows what the mask did."
    unfinished = sum(trace.stop_reason != "stop" for trace in traces)
    failed = len(results) - len(traces)
    caveats = []
    if unfinished:
        caveats.append(f"{unfinished:,} of the {len(traces):,} samples ended early")
    if failed:
        caveats.append(f"{counted(failed, 'sample')} did not run")
    return f"{_effect(shift)} ({', and '.join(caveats)})." if caveats else f"{_effect(shift)}."


def _effect(shift: Shift) -> str:
    pairs = counted(len(shift.pairs), "pair")
    if all(one.text == other.text for one, other in shift.pairs):
        return f"The mask changed nothing in {pairs} of samples"
    changed = sum(
        contents_of(one.reading) != contents_of(other.reading) for one, other in shift.pairs
    )
    if not changed:
        return f"The mask changed no value in {pairs} of samples, only layout or the text around it"
    is_remote = any(pair.masked.server for pair in shift.pairs)
    differing = "The answers differ" if is_remote else "The mask changed the answer"
    return (
        _moved_value(shift)
        or _moved_field(shift)
        or f"{differing} in {changed:,} of {pairs} of samples, but no one value "
        "became clearly more or less common"
    )


def _moved_value(shift: Shift) -> str:
    """Among the samples that have the field: one that only gains the field keeps its values."""
    moves = []
    for name, field in shift.fields.items():
        for value, shares in field.values.items():
            before, after = (
                Share(share.count, present.count)
                for share, present in zip(shares, field.present, strict=True)
            )
            if before.clearly_differs(after) and value not in FILLED.values():
                moves.append((before.share - after.share, name, value, Sides(before, after)))
    if not moves:
        return ""
    # What the model no longer says tells more than what it says instead.
    _, name, value, (before, after) = max(moves, key=lambda move: (move[0] > 0, abs(move[0])))
    field = shift.fields[name]
    masked_counts = {
        each: shares.masked.count
        for each, shares in field.values.items()
        if each not in FILLED.values()
    }
    instead = max(masked_counts, key=masked_counts.__getitem__)
    has_successor = before.share > after.share and instead != value and masked_counts[instead] > 1
    labels = excerpts([value, instead] if has_successor else [value], NAMED)
    names = {each: shortened(str(label), 2 * NAMED) for each, label in labels.items()}
    successor = f", and {masked_counts[instead]:,} say {names[instead]}" if has_successor else ""
    without, with_mask = (
        _count(share, present.total)
        for share, present in zip((before, after), field.present, strict=True)
    )
    return (
        f"The mask changed {_field_name(name)}: {without} say {names[value]} without the mask, "
        f"while with it {with_mask} do{successor}"
    )


def _moved_field(shift: Shift) -> str:
    for name, field in shift.fields.items():
        before, after = field.present
        if before.clearly_differs(after):
            without, with_mask = (_count(share, share.total) for share in field.present)
            return (
                f"The mask changed which fields are written: {without} give {_field_name(name)} "
                f"without the mask, while with it {with_mask} do"
            )
    return ""


def _count(share: Share, samples: int) -> str:
    if share.total == samples:
        return f"{share.count:,} of {counted(samples, 'sample')}"
    return f"{share.count:,} of the {counted(share.total, 'sample')} with this field"


def _field_name(name: str) -> str:
    return "the text of the answer" if name == "$" else shortened(name, NAMED)
