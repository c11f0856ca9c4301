"""Concrete changes to a case that may cure a finding. Nothing here runs them."""

import dataclasses
import difflib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from inspector.constraints.edits import Edit, edited_schema
from inspector.core import files
from inspector.core.errors import InspectorError
from inspector.core.json_paths import JsonPath
from inspector.diagnosis import advice
from inspector.diagnosis.endings import context_is_full
from inspector.diagnosis.reading import Reading
from inspector.diagnosis.rulings import UNENFORCED
from inspector.diagnosis.schema_edits import proposals
from inspector.records.case import Case
from inspector.records.finding import Finding, Kind
from inspector.records.pasted import merged
from inspector.records.settings import CLASS_KEYS, MAX_TOKENS

Target = Literal["prompt", "schema", "engine", "request"]
Written = Mapping[JsonPath, Any]
Rewrite = Callable[[Case, Sequence[Edit], Written], dict[str, Any]]
NEED_AN_EDIT = (Kind.KEY_BLOCKED, Kind.KEY_ORDER, Kind.RUNAWAY, Kind.GUESS, Kind.FORCED_ON)
OF_THE_ENGINE = (Kind.ENGINE_GAP, Kind.LAYOUT, Kind.TOKEN_SPLIT)


def edited_keys(case: Case, edits: Sequence[Edit], written: Written) -> dict[str, Any]:
    """The keys of a case that the edits change."""
    if case.schema is not None:
        return {"schema": edited_schema(case.schema, edits, written)}
    added = [str(edit.value) for edit in edits]
    return {"choices": list(dict.fromkeys([*case.choices, *added]))} if case.choices else {}


@dataclass(frozen=True)
class Fix:
    title: str
    target: Target
    finding: Finding
    changes: Mapping[str, Any] = field(default_factory=dict)  # to the case's keys
    addition: str = ""  # to the end of the prompt
    edits: tuple[Edit, ...] = ()  # to the constraint
    written: Written = field(default_factory=dict, repr=False)  # shows the union branches taken
    rewrite: Rewrite = field(default=edited_keys, repr=False)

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
        """Also fits a template of the case that it was made for, or a later state of that case."""
        changes = {**self.changes, "note": ""}
        if self.edits:
            changes |= self.rewrite(case, self.edits, self.written)
        if self.addition not in case.prompt:
            changes["prompt"] = f"{case.prompt.rstrip()}\n{self.addition}"
        return case.replace(**changes)

    def diff(self, case: Case) -> str:
        """Of the Pydantic source, where the change could be made there."""
        fixed = self.apply(case)
        in_source = fixed.schema_source is not None
        before, after = (_lines(each, in_source) for each in (case, fixed))
        lines = list(difflib.unified_diff(before, after, n=1, lineterm=""))[3:]
        return "\n".join(" …" if line.startswith("@@") else line for line in lines)


def _lines(case: Case, in_source: bool) -> list[str]:
    unshown = ("note", *CLASS_KEYS, *(["schema"] if in_source else []))
    data = {key: value for key, value in case.to_stored().items() if key not in unshown}
    source = (case.schema_source or "").splitlines() if in_source else []
    return [*files.to_yaml(data).splitlines(), *source]


def fixes_for(reading: Reading, findings: Sequence[Finding], rewrite: Rewrite) -> list[Fix]:
    """Those that keep the contract come first, unless only a change to it can work."""
    case = reading.trace.case
    fixes: dict[str, Fix] = {}
    for finding in findings if case.constraint else ():
        if finding.kind is Kind.TRUNCATED and context_is_full(reading.trace):
            continue  # a higher limit changes nothing, and a longer prompt leaves less room
        to_enforcement = _to_request if reading.trace.server else _to_engine
        keeping = [*to_enforcement(reading, finding), *_to_prompt(reading, finding)]
        keeping.sort(key=lambda fix: "beams" in fix.changes)  # slow, and seldom on offer
        changing = list(_to_constraint(reading, finding, rewrite))
        if finding.kind in (*UNENFORCED, Kind.STOP_STRING):
            keeping = list(_to_request(reading, finding))
        elif unswayed := next(_unswayed(reading, finding), None):
            changing = [_together(fix, unswayed) for fix in changing]
        needs_change = finding.source in ("schema", "server") or finding.kind in NEED_AN_EDIT
        for fix in [*changing, *keeping] if needs_change else [*keeping, *changing]:
            try:
                fixes.setdefault(fix.diff(case), fix)
            except InspectorError:  # the edit does not suit this schema's dialect
                continue
    return [fix for diff, fix in fixes.items() if diff]


def _to_prompt(reading: Reading, finding: Finding) -> Iterator[Fix]:
    case = reading.trace.case
    if finding.kind in OF_THE_ENGINE or finding.keyword in ("reasoning", "constrain_after"):
        return
    for title, addition in advice.additions(reading, finding):
        yield Fix(title, "prompt", finding, addition=addition)
    if case.choices is None:
        title = f"Include the {'constraint' if case.schema is None else 'schema'} in the prompt"
        yield Fix(title, "prompt", finding, {"schema_in_prompt": True})


def _to_engine(reading: Reading, finding: Finding) -> Iterator[Fix]:
    case, kind = reading.trace.case, finding.kind

    def fix(title: str, **changes: Any) -> Fix:
        return Fix(title, "engine", finding, changes)

    if finding.keyword == "constrain_after":
        marker = finding.wanted or ""
        title = f"Start the mask after {marker}" if marker else "Start the mask at once"
        yield fix(title, constrain_after=marker)
    elif finding.better_engine:
        yield fix(f"Use {finding.better_engine}", engine=finding.better_engine)
    elif finding.source == "engine" and not finding.is_fallback:
        for engine in ("llguidance", "xgrammar"):
            yield fix(f"Use {engine}", engine=engine)
    if kind is Kind.TRUNCATED:
        yield _more_tokens(case, finding, "engine")
    # No server that we know masks its beams.
    if kind is Kind.CHOICE_TRAP and not case.temperature and not case.server:
        yield fix("Search with 4 beams", beams=4)
    if case.schema is None:
        return
    if kind is Kind.KEY_ORDER:
        yield fix("Use xgrammar with keys in any order", engine="xgrammar", key_order="any")
    if finding.keyword == "whitespace":
        yield fix("Allow no whitespace", whitespace="compact")
    elif kind is Kind.LAYOUT and case.engine == "outlines":
        yield fix("Relax whitespace", whitespace="flexible")


def _more_tokens(case: Case, finding: Finding, target: Target) -> Fix:
    limit = min(MAX_TOKENS, max(256, 2 * case.max_tokens))
    return Fix(f"Allow {limit} tokens", target, finding, {"max_tokens": limit})


def _to_request(reading: Reading, finding: Finding) -> Iterator[Fix]:
    """A server's engine is not ours to change."""
    case = reading.trace.case
    yield from _unswayed(reading, finding)
    if finding.kind is Kind.TRUNCATED:
        yield _more_tokens(case, finding, "request")
    if finding.kind in UNENFORCED and case.request:
        title = "Send the constraint in the form that this server reads"
        yield Fix(title, "request", finding, {"request": case.request.unconstrained()})


def _unswayed(reading: Reading, finding: Finding) -> Iterator[Fix]:
    case, server = reading.trace.case, reading.trace.server
    if server is None:
        return
    if finding.kind is Kind.SAMPLER:
        setting, title = server.sampler, "Set the temperature to 0"
    elif finding.kind is Kind.STOP_STRING:
        setting, title = server.stops, "Remove the stop strings"
    elif reading.trace.steps[finding.step].penalised:
        setting, title = server.penalty, "Turn the penalty off"
    else:
        return
    if setting and setting.off:
        changes = {"extra_body": merged(case.extra_body or {}, setting.off)}
        yield Fix(title, "request", finding, changes)


def _together(fix: Fix, other: Fix) -> Fix:
    """The constraint would block the wanted value, had the server's setting let it begin."""
    title = f"{fix.title}, and {other.title[0].lower()}{other.title[1:]}"
    return dataclasses.replace(fix, title=title, changes={**fix.changes, **other.changes})


def _to_constraint(reading: Reading, finding: Finding, rewrite: Rewrite) -> Iterator[Fix]:
    case = reading.trace.case
    is_editable = case.schema is not None or finding.keyword == "choices"
    if not is_editable or finding.kind in (Kind.INVALID_OUTPUT, Kind.ENGINE_GAP):
        return
    for title, edit, addition in proposals(reading, finding):
        yield Fix(title, "schema", finding, {}, addition, (edit,), reading.written, rewrite)
