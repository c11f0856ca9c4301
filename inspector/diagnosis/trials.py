"""What came of trying a fix, told honestly."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from inspector.core.json_paths import covers, format_path, parse_path
from inspector.core.text import quote
from inspector.diagnosis.diagnosed import Diagnosed
from inspector.diagnosis.fixes import Fix
from inspector.diagnosis.grounds import is_escape
from inspector.diagnosis.ladder import Ladder
from inspector.diagnosis.override import LISTS
from inspector.diagnosis.rulings import ABOUT_THE_RUN, UNMET
from inspector.diagnosis.values import Field, Relation, Source, compare, is_nothing
from inspector.records.finding import SEVERITIES, Finding, Kind

Outcome = Literal["fixed", "traded", "unproven", "hidden", "remains", "failed"]
OUTCOMES: dict[Outcome, str] = {  # the best first
    "fixed": "The finding went away.",
    "traded": "The finding went away, but at a price.",
    "unproven": "The finding went away, but nothing shows that the new value is right.",
    "hidden": "The finding went away, but the value is no better.",
    "remains": "The finding is still there.",
    "failed": "It did not run to the end.",
}


def came_back(finding: Finding, values: Mapping[str, Any], field: Field) -> bool | None:
    """Whether an output has the value that a finding lost. None if that value is not known.

    A model that is told the rules may write a wrong value freely, with no override to find.
    """
    now = [value for path, value in values.items() if covers(finding.field, path)]
    needed = finding.wanted if finding.kind is Kind.KEY_BLOCKED else finding.supported
    is_absent = all(map(is_nothing, now))
    if needed is None:
        wanted_nothing = finding.is_mapping and is_nothing(finding.wanted)
        return (
            is_absent if wanted_nothing or (is_absent and finding.keyword == "required") else None
        )
    if finding.source == "schema" and finding.keyword in LISTS and now and all(map(is_escape, now)):
        return True
    if finding.kind is Kind.CUT_SHORT and any(str(each).startswith(str(needed)) for each in now):
        return True  # the probe may have ended before the text did
    return any(compare(needed, each, field).relation is Relation.SAME for each in now)


@dataclass(frozen=True)
class Trial:
    fix: Fix
    before: Diagnosed
    after: Diagnosed | None
    original_holds: bool | None = None  # whether the new output meets the old constraint
    error: str = ""  # why there is no `after`

    @property
    def new_findings(self) -> list[Finding]:
        old = {finding.title for finding in self.before.findings}
        found = self.after.serious_findings if self.after else []
        return [finding for finding in found if finding.title not in old]

    @cached_property
    def outcome(self) -> Outcome:
        if self.after is None or self.after.evidence is None:
            return "failed"
        if self._remains(self.after):
            return "remains"
        is_right = self._is_right(self.after)
        if not is_right:
            return "unproven" if is_right is None else "hidden"
        rank = SEVERITIES.index(self.fix.finding.severity)
        as_bad = any(SEVERITIES.index(each.severity) <= rank for each in self.new_findings)
        return "traded" if as_bad or self.lost_values else "fixed"

    def _remains(self, after: Diagnosed) -> bool:
        finding = self.fix.finding
        counted = after.findings if finding.severity == "cosmetic" else after.serious_findings
        # A value that a server's setting moved may now be moved by the mask: that is another fault.
        is_mapped = finding.is_mapping and finding.source != "server"
        return any(
            each.path == finding.path
            and (each.kind is finding.kind or (is_mapped and each.is_mapping))
            for each in counted
        )

    def _is_right(self, after: Diagnosed) -> bool | None:
        finding, reading = self.fix.finding, after.reading
        if (
            finding.severity == "cosmetic"
            or finding.kind in ABOUT_THE_RUN
            or finding.keyword in UNMET
        ):
            return True  # no one value was at stake
        values = {format_path(path): value for path, value in reading.written.items()}
        known = came_back(finding, values, reading.field(parse_path(finding.field)))
        if known is not None:
            return known
        paths = [path for path in reading.written if covers(finding.path, format_path(path))]
        if not paths:
            return False
        # By the input as it was, since a fix's own words support nothing.
        ladders = (Ladder(self.before.reading, at, reading.written[at]) for at in paths)
        is_supported = all(ladder.is_supported() for ladder in ladders)
        return True if is_supported else None

    @property
    def lost_values(self) -> list[Any]:
        """What the prompt gave and the old output had, in other fields, and the new one lacks."""
        if self.after is None:
            return []
        before, written = self.before.reading, Source(self.after.answer)
        lost = (
            value
            for path, value in before.written.items()
            if not covers(self.fix.finding.path, format_path(path))
            and format_path(path) != self.fix.finding.wanted_path
            and before.values[path].complete
            and self.after.reading.written.get(path) != value
            and before.gives(path, value)
            and not written.mentions(value, before.field(path))
        )
        return list(dict.fromkeys(lost))

    @property
    def summary(self) -> str:
        sentences = [OUTCOMES[self.outcome], self.error]
        finding = self.fix.finding
        field = finding.path if finding.keyword == "reasoning" else finding.field
        written = self.after.reading.written if self.after else {}
        if parse_path(field) in written:
            name = "The answer" if field == "$" else field
            sentences.append(f"{name} is {quote(written[parse_path(field)])}.")
        if new := [finding.title for finding in self.new_findings]:
            sentences.append(f"New: {'; '.join(new)}.")
        if lost := self.lost_values[:5]:
            sentences.append(f"The output no longer has {', '.join(map(quote, lost))}.")
        if self.original_holds is not None:
            holds = "still meets" if self.original_holds else "does not meet"
            sentences.append(f"The output {holds} the original constraint.")
        return " ".join(filter(None, sentences))


def best_first(trials: Iterable[Trial]) -> list[Trial]:
    """Proven fixes first, and among equals those that keep the contract."""
    order = list(OUTCOMES)
    return sorted(trials, key=lambda each: (order.index(each.outcome), each.fix.changes_contract))
