"""Concrete changes to a case that may cure a finding. Nothing here runs them."""

import difflib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any, Literal

from inspector.core.errors import InspectorError
from inspector.core.text import quote
from inspector.diagnosis import advice
from inspector.diagnosis.reading import Reading
from inspector.diagnosis.schema_edits import edited_schemas
from inspector.records.case import Case
from inspector.records.finding import Finding, Kind
from inspector.records.settings import MAX_TOKENS

Target = Literal["prompt", "schema", "engine"]


@dataclass(frozen=True)
class Fix:
    title: str
    target: Target
    finding: Finding
    changes: Mapping[str, Any] = field(default_factory=dict)  # to the case's keys
    addition: str = ""  # to the end of the prompt

    @property
    def changes_contract(self) -> bool:
        """Whether it edits the constraint, which other programs may rely on."""
        return self.target == "schema"

    @property
    def scope(self) -> str:
        """What follows its title, wherever that is shown."""
        contract = ", changes the output contract" if self.changes_contract else ""
        return f"({self.target}{contract}), for {self.finding.path}"

    def __str__(self) -> str:
        return f"{self.title} {self.scope}"

    def to_data(self, case: Case) -> dict[str, Any]:
        return {
            "title": self.title,
            "target": self.target,
            "path": self.finding.path,
            "changes_contract": self.changes_contract,
            "diff": self.diff(case),
        }

    def apply(self, case: Case) -> Case:
        """Also fits a template of the case that it was made for."""
        prompt = f"{case.prompt.rstrip()}\n{self.addition}" if self.addition else case.prompt
        return case.replace(**self.changes, prompt=prompt, note="")

    def apply_to_edited(self, original: Case, edited: Case) -> Case:
        """Keep what has changed since the run, such as by another fix, unless they clash."""
        if (
            not edited.prompt.startswith(original.prompt.rstrip())
            and edited.constraint != original.constraint
        ):
            return self.apply(original)  # another case altogether
        changes = {
            key: _merged(getattr(original, key), getattr(edited, key), new)
            for key, new in self.changes.items()
        }
        addition = "" if self.addition in edited.prompt else self.addition
        return replace(self, changes=changes, addition=addition).apply(edited)

    def diff(self, case: Case) -> str:
        case = case.replace(note="")
        before, after = (each.to_yaml().splitlines() for each in (case, self.apply(case)))
        lines = list(difflib.unified_diff(before, after, n=1, lineterm=""))[3:]
        return "\n".join(" …" if line.startswith("@@") else line for line in lines)


def _merged(base: Any, edited: Any, fixed: Any) -> Any:
    if repr(fixed) == repr(base):  # as text, since the order of keys counts
        return edited
    if not all(isinstance(each, dict) for each in (base, edited, fixed)):
        return fixed
    removed = (base.keys() - fixed.keys()) | (base.keys() - edited.keys())
    order = edited | fixed if list(base) == list(fixed) else fixed | edited
    return {
        key: _merged(base.get(key), edited[key], fixed[key])
        if key in edited and key in fixed
        else value
        for key, value in order.items()
        if key not in removed
    }


def fixes_for(reading: Reading, findings: Sequence[Finding]) -> list[Fix]:
    trace = reading.trace
    fixes: dict[str, Fix] = {}
    for each in findings if trace.case.constraint else ():
        groups = [_to_schema(reading, each), _to_engine(reading, each), _to_prompt(reading, each)]
        # A date in another format is best asked for, not let through.
        for fix in chain(*(reversed(groups) if each.keyword == "format" else groups)):
            try:
                fixes.setdefault(fix.diff(trace.case), fix)
            except InspectorError:  # the edit does not suit this schema's dialect
                continue
    return [fix for diff, fix in fixes.items() if diff]


def _to_prompt(reading: Reading, finding: Finding) -> Iterator[Fix]:
    trace = reading.trace
    if finding.kind in (Kind.ENGINE_GAP, Kind.LAYOUT, Kind.TOKEN_SPLIT):
        return
    for title, addition in advice.additions(trace.case, finding):
        if addition not in trace.case.prompt:
            yield Fix(title, "prompt", finding, addition=addition)
    if trace.case.choices is None:
        what = "schema" if trace.case.schema is not None else "constraint"
        yield Fix(
            f"Include the {what} in the prompt", "prompt", finding, {"schema_in_prompt": True}
        )


def _to_engine(reading: Reading, finding: Finding) -> Iterator[Fix]:
    case, kind = reading.trace.case, finding.kind

    def fix(title: str, **changes: Any) -> Fix:
        return Fix(title, "engine", finding, changes)

    if kind == Kind.TRUNCATED:
        limit = min(MAX_TOKENS, max(256, 2 * case.max_tokens))
        yield fix(f"Allow {limit} tokens", max_tokens=limit)
    if kind in (Kind.ENGINE_GAP, Kind.INVALID_OUTPUT, Kind.TOKEN_SPLIT) and not finding.is_fallback:
        for engine in ("llguidance", "xgrammar"):
            yield fix(f"Use {engine}", engine=engine)
    if kind == Kind.CHOICE_TRAP and not case.temperature:
        yield fix("Search with 4 beams", beams=4)
    if case.schema is None:
        return
    if kind == Kind.KEY_ORDER:
        yield fix("Use xgrammar with keys in any order", engine="xgrammar", key_order="any")
    if finding.keyword == "whitespace":
        yield fix("Allow no whitespace", whitespace="compact")
    elif kind in (Kind.LAYOUT, Kind.FORCED_ON) and case.engine == "outlines":
        yield fix("Relax whitespace", whitespace="flexible")


def _to_schema(reading: Reading, finding: Finding) -> Iterator[Fix]:
    case, wanted, keyword = reading.trace.case, finding.wanted, finding.keyword
    if case.choices and keyword == "choices" and wanted not in (None, ""):
        choices = [*case.choices, str(wanted)]
        yield Fix(f"Add the choice {quote(str(wanted))}", "schema", finding, {"choices": choices})
    if case.schema is None or finding.kind in (Kind.INVALID_OUTPUT, Kind.ENGINE_GAP):
        return
    for title, schema in edited_schemas(reading, case.schema, finding):
        yield Fix(title, "schema", finding, {"schema": schema})
