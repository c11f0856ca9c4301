"""A suite's result in words: the same on the page, in the report and in a terminal."""

from collections import Counter
from collections.abc import Sequence

from inspector.constraints.doubts import slip_in
from inspector.core.text import counted, one_line, percent, quote
from inspector.diagnosis.shifts import MISSING, Share
from inspector.diagnosis.verdict import Level
from inspector.records.settings import DEFAULT_MODEL
from inspector.suite.gate import Check
from inspector.suite.row import Row
from inspector.suite.scorecard import Change, Scorecard
from inspector.suite.standings import Standings
from inspector.suite.suite import BASE
from inspector.suite.template import cells_in_prompt
from inspector.views.sight import nats
from inspector.views.suite.pressure import average, bounds_of

VARIANT_HEADER = (
    "variant",
    "gate",
    "sound rows",
    "valid",
    "harmful",
    "as expected",
    "forcing",
    f"against {BASE}",
)
VARIANT_LEGEND = (
    "Best first. A sound row is valid, has no harmful finding, and is as expected. Forcing is the "
    "content pressure of an average row: the lower, the less the mask had to change."
)
CHANGED_VALUES = 4  # shown for a row
HIDDEN = "lost the finding, but still lack the value"


def of(share: Share) -> str:
    return f"{share.count:,} of {share.total:,}"


def headline(result: Standings) -> tuple[Level, str]:
    base = result.base
    if not base.complete:
        return (
            "unknown",
            f"No verdict yet: {len(base.rows):,} of {counted(base.total, 'row')} are done",
        )
    if result.passed and (slip := slip_in(base.case.constraint)):
        return "unknown", f"The suite passes, but {slip}"
    if result.passed:
        return "clean", "The suite passes"
    failed = next(check for check in result.checks if not check.passed)
    return "harmful", f"The suite fails: {_shortfall(failed)}"


def _shortfall(check: Check) -> str:
    total = check.share.total
    count = check.share.count if check.measure == "harmful" else total - check.share.count
    field = "answer" if check.path == "$" else check.path
    of_one, of_many = {
        "ran": ("did not run", "did not run"),
        "valid": ("is not valid", "are not valid"),
        "judged": ("has words that nothing judged", "have words that nothing judged"),
        "harmful": ("has a harmful finding", "have a harmful finding"),
        "accuracy": (f"lacks the expected {field}", f"lack the expected {field}"),
    }[check.measure]
    return f"{count:,} of {counted(total, 'row')} {of_one if count == 1 else of_many}"


def model_of(scorecard: Scorecard) -> str | None:
    """None where a server may have put its only model in the place of the default one."""
    case = scorecard.case
    return None if case.endpoint and case.model == DEFAULT_MODEL else case.model


def writer(scorecard: Scorecard) -> str:
    model, endpoint = model_of(scorecard) or "the model", scorecard.case.endpoint
    return f"{model} on {endpoint}" if endpoint else model


def facts(scorecard: Scorecard) -> str:
    case = scorecard.case
    model = case.short_model_name if model_of(scorecard) else None
    parts = [counted(scorecard.total, "row"), scorecard.engine, model, case.endpoint]
    if case.temperature:
        parts.append(f"temperature {case.temperature:g}")
    return " · ".join(filter(None, parts))


def no_findings(scorecard: Scorecard) -> str:
    if not scorecard.ran:
        return "No row ran"
    if not scorecard.case.mask:
        return "None; no mask was applied"
    if scorecard.case.endpoint:
        return "No changed answer was found in what the server showed"
    return "The constraint changed no answer"


def given(row: Row, scorecard: Scorecard, limit: int = 160) -> str:
    """The cells that went into a row's prompt."""
    return one_line(" · ".join(cells_in_prompt(scorecard.case, row.inputs)), limit)


def tally(changes: Sequence[Change]) -> str:
    counts = Counter(change.verdict for change in changes)
    hidden = f"; {counts['hidden']:,} {HIDDEN}" if counts["hidden"] else ""
    return f"{counted(counts['better'], 'row')} got better, {counts['worse']:,} got worse{hidden}"


def difference(change: Change) -> str:
    """The values that differ; the whole outputs where values cannot tell the story."""
    before, after = change.before, change.after
    old, new = ({path: quote(v) for path, v in row.values.items()} for row in (before, after))
    paths = [path for path in old | new if old.get(path) != new.get(path)]
    if before.valid != after.valid or not (before.values and after.values):
        return " → ".join(one_line(row.error or row.text) for row in (before, after))
    lines = [f"{path}: {old.get(path, MISSING)} → {new.get(path, MISSING)}" for path in paths]
    if len(lines) > CHANGED_VALUES:
        lines[CHANGED_VALUES:] = ["…"]
    return "\n".join(lines) or "the same values"


def trial(result: Standings, name: str) -> tuple[bool, str]:
    """Whether a change works, and what came of it. A gate without expected values can be fooled."""
    scorecard = result.scorecards[name]
    moved = result.changes(name)
    if scorecard.refusal:
        return False, f"It did not run: {scorecard.refusal}"
    passes = result.passes(scorecard)
    works = passes and all(change.verdict == "better" for change in moved)
    if works:
        gate = "passes"
    elif passes:
        gate = "would pass, but look at those rows first"
    else:
        gate = "fails"
    return works, f"{tally(moved)}. With this change, the suite {gate}."


def variant_rows(result: Standings) -> list[list[str]]:
    rows = []
    for each in result.ranked:
        if not (each.ran and each.complete):
            state = "did not run" if each.refusal or each.complete else "not finished"
            rows.append([each.name, state] + ["–" for _ in VARIANT_HEADER[2:]])
            continue
        moved = Counter(change.verdict for change in result.changes(each.name))
        right, forcing = each.all_fields_right, average(each)
        rows.append(
            [
                each.name,
                "✓ passes" if result.passes(each) else "✕ fails",
                of(each.sound),
                percent(each.valid.share),
                percent(each.harmful.share),
                percent(right.share) if right.total else "–",
                "–" if forcing is None else nats(bounds_of(forcing, each)),
                "" if each.name == BASE else f"{moved['better']} better, {moved['worse']} worse",
            ]
        )
    return rows
