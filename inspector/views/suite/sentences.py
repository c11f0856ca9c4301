"""A suite's result in words: the same on the page, in the report and in a terminal."""

from collections import Counter
from collections.abc import Sequence

from inspector.core.text import counted, one_line, percent, quote
from inspector.diagnosis.shifts import MISSING, Share
from inspector.diagnosis.verdict import Level
from inspector.suite.row import Row
from inspector.suite.scorecard import Change, Scorecard
from inspector.suite.standings import Standings
from inspector.suite.suite import BASE
from inspector.suite.template import cells_in_prompt

VARIANT_HEADER = (
    *("variant", "gate", "sound rows", "valid", "harmful", "as expected", "forcing"),
    f"against {BASE}",
)
VARIANT_LEGEND = (
    "Best first. A sound row is valid, has no harmful finding, and is as expected. Forcing is the "
    "content pressure of an average row: the lower, the less the mask had to change."
)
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
    if result.passed:
        return "clean", "The suite passes"
    failed = next(check for check in result.checks if not check.passed)
    count, total = failed.share.count, failed.share.total
    count = count if failed.measure == "harmful" else total - count
    what = {
        "ran": "did not run",
        "valid": "is not valid" if count == 1 else "are not valid",
        "harmful": f"{'has' if count == 1 else 'have'} a harmful finding",
        "accuracy": f"{'lacks' if count == 1 else 'lack'} the expected {failed.path}".replace(
            "expected $", "expected answer" if failed.path == "$" else "expected $"
        ),
    }[failed.measure]
    return "harmful", f"The suite fails: {count:,} of {counted(total, 'row')} {what}"


def facts(scorecard: Scorecard) -> str:
    model = scorecard.case.short_model_name
    sampled = f"temperature {scorecard.case.temperature:g}" * bool(scorecard.case.temperature)
    return " · ".join(
        filter(None, (counted(scorecard.total, "row"), scorecard.engine, model, sampled))
    )


def no_findings(scorecard: Scorecard) -> str:
    if not scorecard.ran:
        return "No row ran"
    return (
        "The constraint changed no answer" if scorecard.case.mask else "None; no mask was applied"
    )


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
    return "\n".join(lines[:4] + ["…"] * (len(lines) > 4)) or "the same values"


def trial(result: Standings, name: str) -> tuple[bool, str]:
    """Whether a change works, and what came of it. A gate without expected values can be fooled."""
    scorecard, moved = result.scorecards[name], result.changes(name)
    if scorecard.refusal:
        return False, f"It did not run: {scorecard.refusal}"
    passes = result.passes(scorecard)
    works = passes and all(change.verdict == "better" for change in moved)
    gate = "passes" if works else "would pass, but look at those rows first" if passes else "fails"
    return works, f"{tally(moved)}. With this change, the suite {gate}."


def variant_rows(result: Standings) -> list[list[str]]:
    rows = []
    for each in result.ranked:
        if not (each.ran and each.complete):
            state = "did not run" if each.refusal or each.complete else "not finished"
            rows.append([each.name, state, *"–" * 6])
            continue
        moved = Counter(change.verdict for change in result.changes(each.name))
        right = each.all_fields_right
        rows.append(
            [
                each.name,
                "✓ passes" if result.passes(each) else "✕ fails",
                of(each.sound),
                percent(each.valid.share),
                percent(each.harmful.share),
                percent(right.share) if right.total else "–",
                f"{each.pressure:.2f}",
                "" if each.name == BASE else f"{moved['better']} better, {moved['worse']} worse",
            ]
        )
    return rows
