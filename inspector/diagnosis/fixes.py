"""Concrete changes to a case that may cure a finding. Nothing here runs them."""

import copy
import difflib
import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from inspector.case import MAX_TOKENS, Case
from inspector.constraints.schema import Schema, keyword_values, parts_at
from inspector.diagnosis import advice
from inspector.diagnosis.finding import Finding, quote
from inspector.diagnosis.meaning import amounts
from inspector.diagnosis.scanner import read_value
from inspector.errors import InspectorError
from inspector.paths import Path, parse_path
from inspector.trace import Trace

Target = Literal["prompt", "schema", "engine"]
LOOSENED = ("minLength", "minItems", "pattern", "format", "multipleOf", "minimum", "maximum")
LOOSENED += ("exclusiveMinimum", "exclusiveMaximum")  # type: ignore[assignment]


@dataclass(frozen=True)
class Fix:
    title: str
    target: Target
    finding: Finding
    changes: Mapping[str, Any] = field(default_factory=dict)  # to the case's keys
    addition: str = ""  # to the end of the prompt

    @property
    def changes_contract(self) -> bool:
        """Whether programs that read the output must be ready for something new."""
        return self.target == "schema" and not self.title.startswith("Put ")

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
    path = parse_path(finding.wanted_path or finding.path)
    for title, at, edit in _edits(trace, case.schema, finding, path):
        schema = copy.deepcopy(case.schema)
        for part in parts_at(schema, at):
            edit(part)
        yield Fix(title, "schema", finding, {"schema": schema})


Edit = tuple[str, Path, Callable[[Schema], Any]]


def _edits(trace: Trace, schema: Schema, finding: Finding, path: Path) -> Iterator[Edit]:
    wanted, keyword = finding.wanted, finding.keyword
    if finding.kind == "guess" or (finding.kind == "value-blocked" and wanted is None):
        yield "Allow null", path, _allow_null
    if keyword == "properties":
        yield from _key_edits(schema, finding, path)
    elif keyword == "required" and path:
        yield f"Make {quote(path[-1])} optional", path[:-1], lambda part: _unrequire(part, path[-1])
    elif finding.kind == "runaway":
        yield from _bounds(trace, finding, path)
    elif keyword in ("enum", "const") and wanted not in (None, [], {}):
        yield f"Add {quote(wanted)} to the enum", path, lambda part: _add_option(part, wanted)
    elif keyword == "type" and wanted is not None:
        integer = "integer" in str(keyword_values(schema, path, "type"))
        name = "number" if integer and amounts(wanted) else _type_of(wanted)
        if name not in keyword_values(schema, path, "type"):
            yield f"Change the type to {name}", path, lambda part: _retype(part, name)
    elif keyword in ("maxLength", "maxItems"):
        least = len(str(wanted)) if keyword == "maxLength" else 5
        bound = 2 * max(least, *keyword_values(schema, path, keyword), 0)
        yield (
            f"Raise {keyword} to {bound}",
            path,
            lambda part: keyword in part and part.update({keyword: bound}),
        )
    elif keyword in LOOSENED:
        yield f"Drop {keyword}", path, lambda part: part.pop(keyword, None)


def _key_edits(schema: Schema, finding: Finding, path: Path) -> Iterator[Edit]:
    name, parent = str(path[-1]), path[:-1]

    def properties(
        change: Callable[[dict[str, Any]], dict[str, Any]], require: bool = False
    ) -> Any:
        def edit(part: Schema) -> None:
            if "properties" in part:
                part["properties"] = change(part["properties"])
                if require:
                    part["required"] = list(part["properties"])

        return edit

    if finding.kind != "key-order":
        new = {name: {"type": _type_of(finding.wanted)} if finding.wanted is not None else {}}
        yield f"Add the key {quote(name)}", parent, properties(lambda old: old | new | old)
        return
    # The damaged field came first in the model's mind; otherwise the wanted key did.
    damaged = parse_path(finding.path)
    first = str(damaged[-1]) if damaged[:-1] == parent else name
    move = properties(lambda old: ({first: old[first]} if first in old else {}) | old)
    yield f"Put {quote(first)} first", parent, move
    yield "Require every key", parent, properties(lambda old: old, require=True)


def _bounds(trace: Trace, finding: Finding, path: Path) -> Iterator[Edit]:
    reading, value = trace.reading, trace.reading.values.get(path)
    if finding.keyword == "maxItems":
        distinct = len({each.text for at, each in reading.values.items() if at[:-1] == path})
        bound = max(5, distinct)
        yield f"Bound the list at {bound} items", path, lambda part: part.update(maxItems=bound)
    elif value and value.quoted:
        length = 20 * math.ceil((trace.offsets[finding.step] - value.start + 1) / 20)
        yield (
            f"Bound the text at {length} characters",
            path,
            lambda part: part.update(maxLength=length),
        )


def _type_of(value: Any) -> str:
    names = {bool: "boolean", int: "integer", float: "number", list: "array", dict: "object"}
    return names.get(type(read_value(value) if value in ("true", "false") else value), "string")


def _retype(part: Schema, name: str) -> None:
    if (old := part.get("type", "null")) != "null":
        part["type"] = [name, "null"] if isinstance(old, list) and "null" in old else name


def _allow_null(part: Schema) -> None:
    if "enum" in part:
        part["enum"] = [*part["enum"], None]
    if isinstance(old := part.get("type"), str | list):
        part["type"] = list(dict.fromkeys([*([old] if isinstance(old, str) else old), "null"]))


def _add_option(part: Schema, value: Any) -> None:
    if "const" in part:
        part["enum"] = [part.pop("const")]
    if "enum" in part:
        part["enum"] = [*part["enum"], value]


def _unrequire(part: Schema, name: str | int) -> None:
    if isinstance(part.get("required"), list):
        part["required"] = [each for each in part["required"] if each != name]
