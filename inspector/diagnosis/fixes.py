"""Concrete changes to a case that may cure a finding. Nothing here runs them."""

import difflib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from inspector.case import MAX_TOKENS, Case
from inspector.diagnosis import advice
from inspector.diagnosis.finding import Finding, quote
from inspector.diagnosis.schema_edits import edited_schemas
from inspector.errors import InspectorError
from inspector.trace import Trace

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

    def apply(self, case: Case) -> Case:
        """Also fits a template of the case that it was made for."""
        prompt = f"{case.prompt.rstrip()}\n{self.addition}" if self.addition else case.prompt
        return case.replace(**self.changes, prompt=prompt, note="", expect=None)

    def diff(self, case: Case) -> str:
        case = case.replace(note="", expect=None)
        before, after = (each.to_yaml().splitlines() for each in (case, self.apply(case)))
        lines = list(difflib.unified_diff(before, after, n=1, lineterm=""))[3:]
        return "\n".join(" …" if line.startswith("@@") else line for line in lines)


def fixes_for(trace: Trace, finding: Finding | None = None) -> list[Fix]:
    findings = [finding] if finding else [f for f in trace.findings if f.severity != "cosmetic"]
    fixes: dict[str, Fix] = {}
    for each in findings if trace.case.constraint else ():
        for fix in (*_to_schema(trace, each), *_to_engine(trace, each), *_to_prompt(trace, each)):
            try:
                fixes.setdefault(fix.diff(trace.case), fix)
            except InspectorError:  # the edit does not suit this schema's dialect
                continue
    return [fix for diff, fix in fixes.items() if diff]


def _to_prompt(trace: Trace, finding: Finding) -> Iterator[Fix]:
    if finding.kind in ("engine-gap", "layout", "token-split"):
        return
    for title, addition in advice.additions(trace.case, finding):
        if addition not in trace.case.prompt:
            yield Fix(title, "prompt", finding, addition=addition)
    if trace.case.choices is None:
        what = "schema" if trace.case.schema is not None else "constraint"
        yield Fix(
            f"Include the {what} in the prompt", "prompt", finding, {"schema_in_prompt": True}
        )


def _to_engine(trace: Trace, finding: Finding) -> Iterator[Fix]:
    case, kind = trace.case, finding.kind

    def fix(title: str, **changes: Any) -> Fix:
        return Fix(title, "engine", finding, changes)

    if kind == "truncated":
        limit = min(MAX_TOKENS, max(256, 2 * case.max_tokens))
        yield fix(f"Allow {limit} tokens", max_tokens=limit)
    if kind in ("engine-gap", "invalid-output", "token-split") and not finding.is_fallback:
        for engine in ("llguidance", "xgrammar"):
            yield fix(f"Use {engine}", engine=engine)
    if kind == "choice-trap" and not case.temperature:
        yield fix("Search with 4 beams", beams=4)
    if case.schema is None:
        return
    if kind == "key-order":
        yield fix("Use xgrammar with keys in any order", engine="xgrammar", key_order="any")
    if finding.keyword == "whitespace":
        yield fix("Allow no whitespace", whitespace="compact")
    elif kind in ("layout", "forced-on") and case.engine == "outlines":
        yield fix("Relax whitespace", whitespace="flexible")


def _to_schema(trace: Trace, finding: Finding) -> Iterator[Fix]:
    case, wanted, keyword = trace.case, finding.wanted, finding.keyword
    if case.choices and keyword == "choices" and wanted not in (None, ""):
        choices = [*case.choices, str(wanted)]
        yield Fix(f"Add the choice {quote(str(wanted))}", "schema", finding, {"choices": choices})
    if case.schema is None or finding.kind in ("invalid-output", "engine-gap"):
        return
    for title, schema in edited_schemas(trace, case.schema, finding):
        yield Fix(title, "schema", finding, {"schema": schema})
