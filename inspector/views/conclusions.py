"""What to conclude from several runs, in one sentence, and which of them failed."""

from collections.abc import Iterable, Sequence, Sized

from inspector.core.json_paths import format_path
from inspector.core.text import in_a_row, shortened
from inspector.diagnosis.contents import Contents, contents_of
from inspector.diagnosis.diagnosed import Diagnosed
from inspector.diagnosis.verdict import SWAYING, changed_the_answer
from inspector.views.comparison import Results, Traces, is_refusal, traces_of

FIELDS_NAMED = 2


def failures(results: Results) -> list[str]:
    """Every variant that did not run. Those with one message are named together."""
    names: dict[str, list[str]] = {}
    for name, each in results.items():
        if not isinstance(each, Diagnosed):
            names.setdefault(str(each), []).append(name)
    return [f"{named(group)} did not run: {message}" for message, group in names.items()]


def notes(traces: Traces) -> list[str]:
    """The verdicts' notes. One that does not hold for all says whose it is."""
    names: dict[str, list[str]] = {}
    for name, trace in traces.items():
        for note in trace.verdict.notes:
            names.setdefault(note, []).append(name)
    return [
        note if len(group) == len(traces) else f"{named(group)}: {note}"
        for note, group in names.items()
    ]


def conclusion(results: Results, noun: str = "run") -> str:
    """`noun` is what each of the results stands for."""
    traces = traces_of(results)
    refused = [name for name, each in results.items() if is_refusal(each)]
    failed = [name for name in results if name not in traces and name not in refused]
    if not traces:
        why = "The constraint does not compile" if refused and not failed else "Nothing ran"
        return f"{why}, so there is nothing to compare."
    finished = {name: trace for name, trace in traces.items() if trace.stop_reason == "stop"}
    unfinished = [name for name in traces if name not in finished] if finished else []
    clauses = [
        _answers(finished, noun, len(finished) == len(results)),
        *_faults(finished),
        f"{named(unfinished)} ended early" if unfinished else "",
        f"the constraint does not compile for {named(refused)}" if refused else "",
        f"{named(failed)} did not run" if failed else "",
    ]
    return "; ".join(filter(None, clauses)) + "."


def _answers(finished: Traces, noun: str, are_all: bool) -> str:
    if not finished:
        return f"No {noun} finished its answer, so there are no whole answers to compare"
    if len(finished) == 1:
        return f"Only {named(finished)} has a whole answer, so there is none to compare it with"
    traces = list(finished.values())
    subject = "Both" if len(traces) == 2 else f"All {len(traces)}"
    subject = f"{subject} {noun}s" if are_all else f"The {len(traces)} {noun}s that finished"
    contents = {name: contents_of(trace.reading) for name, trace in finished.items()}
    groups = _grouped(contents)
    inputs = _unlike_inputs(traces)
    if len(groups) == 1:
        despite = f", though their {inputs} differ" if inputs else ""
        return f"{subject} {_agreement(traces)}{despite}"
    where = _where(list(contents.values()))
    caveat = f", but their {inputs} differ too" if inputs else ""
    if len(groups) == 2 and len(groups[0]) == 1:
        others = named(groups[1]) if len(groups[1]) == 1 else f"{len(groups[1])} other {noun}s"
        return f"{named(groups[0])} differs from {others}{where}{caveat}"
    subject = f"The {len(traces)} {noun}s" if are_all else subject
    which = f", which differ{where}" if where else " that differ"
    return f"{subject} give {len(groups)} answers{which}{caveat}"


def _grouped(contents: dict[str, Contents]) -> list[list[str]]:
    """The names of those with the same values, the smallest group first."""
    groups: dict[frozenset[object], list[str]] = {}
    for name, each in contents.items():
        groups.setdefault(frozenset(each.values.items()), []).append(name)
    return sorted(groups.values(), key=len)


def _agreement(traces: Sequence[Diagnosed]) -> str:
    if len({trace.text for trace in traces}) == 1:
        return "wrote exactly the same output"
    if len({"".join(trace.text.split()) for trace in traces}) == 1:
        return "give the same values and differ only in whitespace"
    return "give the same values and differ only in layout or in the text around them"


def _where(contents: Sequence[Contents]) -> str:
    if any(() in each.values for each in contents):  # an answer without fields
        return ""
    paths = dict.fromkeys(path for each in contents for path in each.values)
    differing = [path for path in paths if len({each.at(path) for each in contents}) > 1]
    if len(differing) > FIELDS_NAMED:
        count = "all" if len(differing) == len(paths) else f"{len(differing):,} of"
        return f" in {count} {len(paths):,} fields"
    return f" in {in_a_row([shortened(format_path(path), 60) for path in differing])}"


def _unlike_inputs(traces: Sequence[Diagnosed]) -> str:
    """What would make answers differ whatever else was changed."""
    cases = [trace.case for trace in traces]
    prompts = {(case.system, case.history, case.prompt, case.images) for case in cases}
    seeds = {case.seed for case in cases if case.temperature}
    kinds: dict[str, Sized] = {"prompts": prompts, "random seeds": seeds}
    return " and ".join(name for name, kind in kinds.items() if len(kind) > 1)


def _faults(finished: Traces) -> list[str]:
    """Equal answers may be equally wrong."""

    def among(names: Sequence[str]) -> str:
        return "each of them" if len(names) == len(finished) > 1 else named(names)

    changed: dict[str, list[str]] = {}
    invalid, doubtful = [], []
    for name, trace in finished.items():
        harms = filter(changed_the_answer, trace.findings)
        if causes := dict.fromkeys(SWAYING.get(each.kind, "the constraint") for each in harms):
            for cause in causes:
                changed.setdefault(f"{cause.lower()} changed the answer", []).append(name)
        elif trace.valid is False and not trace.validation.valid_inside:
            invalid.append(name)
        elif trace.serious_findings:
            doubtful.append(name)
    faults = changed | {"the output is not valid": invalid}
    if not changed and not invalid:
        faults = {"there is a finding to check": doubtful}
    return [f"{fault} in {among(names)}" for fault, names in faults.items() if names]


def named(names: Iterable[str]) -> str:
    return in_a_row([f"“{name}”" for name in names])
