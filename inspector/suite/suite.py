"""A suite: a template, its inputs, its variants and its rules.

Its file is a case file with a few more keys.
"""

import dataclasses
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from inspector.core import files
from inspector.core.addresses import server_address
from inspector.core.errors import InspectorError
from inspector.core.home import SAMPLES
from inspector.core.json_paths import JsonPath
from inspector.readers.arguments import make_case
from inspector.readers.case_file import case_from_data
from inspector.readers.header import column_key
from inspector.readers.table import Inputs, from_records, load_inputs, read_inputs
from inspector.records.case import CASE_KEYS, Case
from inspector.records.settings import CLASS_KEYS
from inspector.suite.answer_key import AnswerKey, answer_key
from inspector.suite.expected import expected_columns
from inspector.suite.rules import Accept, Thresholds
from inspector.suite.template import cell_notes, placeholders

FORMAT_VERSION = 2
BASE = "base"  # the name of the suite's own case, among its variants
RULE_KEYS = ("variants", "accept", "thresholds", "locale")
SUITE_KEYS = ("inputs", "baseline", *RULE_KEYS)
SAMPLE = SAMPLES / "suite" / "parcels.yaml"


@dataclass(frozen=True)
class Suite:
    case: Case
    inputs: Inputs
    variants: Mapping[str, Case] = field(default_factory=dict)
    accept: tuple[Accept, ...] = ()
    thresholds: Thresholds = field(default_factory=Thresholds)
    baseline: Path | None = None  # a saved result
    locale: str | None = None  # how the table spells what would otherwise be ambiguous

    @property
    def cases(self) -> dict[str, Case]:
        return {BASE: self.case, **self.variants}

    @cached_property
    def scored_columns(self) -> dict[str, JsonPath | None]:
        """Those with expected values, and their fields. One that a prompt uses is an input.

        Variants are scored on the same fields, so that none gains by dropping one.
        """
        used = set(map(column_key, placeholders(*self.cases.values())))
        columns = {
            name: [row.cells[name] for row in self.inputs.rows]
            for name in self.inputs.columns
            if column_key(name) not in used
        }
        return expected_columns(columns, self.case)

    @cached_property
    def answer_key(self) -> AnswerKey:
        """Raises InspectorError if an expected value is ambiguous."""
        return answer_key(self.inputs, self.scored_columns, self.case, self.locale)

    @cached_property
    def notes(self) -> list[str]:
        """How the table was read. No row need have run."""
        return [*self.inputs.notes, *self.answer_key.notes, *cell_notes(self.case, self.inputs)]

    def can_meet(self, rule: Accept) -> bool:
        return not all(rule.stray_in(case) for case in self.cases.values())

    def with_cases(self, case: Case, variants: Mapping[str, Case]) -> Suite:
        """A rule for a field that only the former cases had goes with them."""
        changed = dataclasses.replace(self, case=case, variants=variants)
        kept = (rule for rule in self.accept if changed.can_meet(rule) or not self.can_meet(rule))
        return dataclasses.replace(changed, accept=tuple(kept))

    def rules(self) -> dict[str, Any]:
        """Plain data for `RULE_KEYS`, without those that are empty."""

        def plain(kind: Any, record: Any) -> Any:
            return files.adapter(kind).dump_python(record, exclude_defaults=True)

        data = {
            "variants": {name: changes_to(self.case, c) for name, c in self.variants.items()},
            "accept": [plain(Accept, each) for each in self.accept],
            "thresholds": plain(Thresholds, self.thresholds),
            "locale": self.locale,
        }
        return {key: value for key, value in data.items() if value}

    def to_dict(self) -> dict[str, Any]:
        """Whole in itself: it names no file, so the baseline is left out."""
        case = self.case.to_stored()
        return {"version": FORMAT_VERSION, **case, **self.rules(), "inputs": self.inputs.text}

    def to_yaml(self) -> str:
        return files.to_yaml(self.to_dict())


def changes_to(case: Case, other: Case) -> dict[str, Any]:
    before, after = (files.adapter(Case).dump_python(each, mode="json") for each in (case, other))
    changed = [key for key in after if after[key] != before[key] and key != "endpoint_offered"]
    if "schema" in changed:  # a new schema clears these unless they come with it
        changed += [key for key in CLASS_KEYS if after[key] is not None]
    return {key: after[key] for key in changed}


def load_suite(path: files.PathLike) -> Suite:
    data = files.read_text(path)
    with files.naming(path):
        return suite_from_data(parse_suite(data), Path(path).parent)


def parse_suite(text: str) -> dict[str, Any]:
    if not isinstance(data := files.parse_data(text), dict):
        raise InspectorError(
            "A suite file has keys such as prompt, schema and inputs. Is this the table of inputs?"
        )
    files.check_version(data.pop("version", FORMAT_VERSION), FORMAT_VERSION, "suite")
    _check_typed_cells(data)
    return data


def suite_from_data(data: Mapping[str, Any], folder: Path | None) -> Suite:
    """`folder` is where the files that it names are; without one, it may name none."""
    return build_suite(case_in(data, folder), data, folder)


def case_in(data: Mapping[str, Any], folder: Path | None) -> Case:
    for key in data.keys() - {*SUITE_KEYS, *CASE_KEYS}:
        if close := [k for k in SUITE_KEYS if k.rstrip("s") == str(key).lower().rstrip("s")]:
            raise InspectorError(f"Unknown key '{key}'. Did you mean '{close[0]}'?")
    return case_from_data({k: v for k, v in data.items() if k not in SUITE_KEYS}, folder)


def build_suite(
    case: Case, data: Mapping[str, Any], folder: Path | None, chosen: Sequence[str] = ()
) -> Suite:
    """From a case and the `SUITE_KEYS` of `data`.

    A variant may contact the case's own endpoint, and the `chosen` ones.
    """
    if case.chosen_endpoint:
        chosen = [*chosen, case.chosen_endpoint]
    variants = _variants(case, data.get("variants") or {}, folder, chosen)
    for name, each in {BASE: case, **variants}.items():
        subject = "The case" if name == BASE else f"The variant '{name}'"
        if each.constraint is None:
            raise InspectorError(f"{subject} has no constraint, so there is nothing to check.")
        if not placeholders(each):
            raise InspectorError(
                f"{subject} has no placeholder, so every row would be the same. Write "
                "{{column}} in the prompt where a cell of that column goes."
            )
    with files.naming("accept"):
        listed = data.get("accept") or []
        if not isinstance(listed, list):
            listed = [listed]
        accept = [files.build(Accept, each) for each in listed]
    with files.naming("thresholds"):
        thresholds = files.build(Thresholds, data.get("thresholds") or {})
    baseline = data.get("baseline")
    if baseline and folder is None:
        raise _names_a_file("baseline")
    inputs = _inputs(data.get("inputs"), placeholders(case, *variants.values()), folder)
    saved = folder / str(baseline) if baseline and folder else None
    locale = str(data["locale"]) if data.get("locale") else None
    return Suite(case, inputs, variants, tuple(accept), thresholds, saved, locale)


def _variants(
    case: Case, given: Any, folder: Path | None, chosen: Sequence[str]
) -> dict[str, Case]:
    """A mapping from names to changes, or a list of changes that may each have a `name`."""
    if not isinstance(given, list | Mapping):
        raise InspectorError(
            "variants must map each name to its changes, as in {a: {engine: ...}}."
        )
    variants: dict[str, Case] = {}
    for label, changes in given.items() if isinstance(given, Mapping) else enumerate(given, 1):
        if isinstance(label, int):
            label = (isinstance(changes, Mapping) and changes.get("name")) or f"variant {label}"
        with files.naming(f"The variant '{label}'"):
            if (name := str(label)) in (BASE, *variants):
                raise InspectorError("That name is taken.")
            is_case = isinstance(changes, Case)
            variants[name] = changes if is_case else _changed(case, changes, folder, chosen)
    return variants


def _changed(case: Case, changes: Any, folder: Path | None, chosen: Sequence[str]) -> Case:
    if not isinstance(changes, Mapping):
        raise InspectorError("Give its changes as keys of a case, such as `engine: xgrammar`.")
    if stray := [key for key in changes if key in SUITE_KEYS]:
        raise InspectorError(f"It changes the case, and cannot set '{stray[0]}'.")
    return case_in(case.changed(changes), folder).choosing(*chosen)


def _inputs(given: Any, needed: list[str], folder: Path | None) -> Inputs:
    if isinstance(given, Inputs):
        given = given.text + "\n"  # read again, since the placeholders may have changed
    if isinstance(given, bytes) or (isinstance(given, str) and "\n" in given):
        return read_inputs(given, needed)
    if isinstance(given, str | Path):
        if folder is None:
            raise _names_a_file("inputs")
        return load_inputs(folder / given, needed)
    if isinstance(given, list):
        return from_records(given, needed)
    raise InspectorError("The suite has no inputs. Give a table: CSV, TSV, Excel or JSON Lines.")


def _check_typed_cells(data: Mapping[str, Any]) -> None:
    """JSON reads an unquoted 2.50 as 2.5, and what was typed is lost."""
    rows = data["inputs"] if isinstance(data.get("inputs"), list) else []
    for number, row in enumerate(rows, 1):
        for column, cell in row.items() if isinstance(row, dict) else ():
            if isinstance(cell, float) and not column.lower().startswith("expected"):
                raise InspectorError(
                    f"Input {number} has the number {cell} in '{column}'. Put it in quotes, so "
                    "that the prompt gets it as typed."
                )


def _names_a_file(key: str) -> InspectorError:
    return InspectorError(
        f"'{key}' names a file, which only the command line and Python can open. Here, the suite "
        "must hold all that it needs."
    )


def make_suite(
    source: files.PathLike | Case | None = None, /, variant: str | None = None, **options: Any
) -> Suite:
    taken = {key: options.pop(key, None) for key in SUITE_KEYS}
    given = {key: value for key, value in taken.items() if value is not None}
    if hasattr(given.get("inputs"), "to_dict"):  # a DataFrame
        table = given["inputs"]
        given["inputs"] = table.astype(object).where(table.notna(), "").to_dict("records")
    chosen = _addresses_in(given.get("variants"))
    if isinstance(source, str) and "{{" in source:
        options["prompt"] = source
        source = None
    if not isinstance(source, str | os.PathLike):
        if source is None and not {"prompt", "messages"} & options.keys():
            raise InspectorError("Give a suite file, or a prompt, a constraint and inputs.")
        suite = build_suite(_with_options(source, options), given, Path(), chosen)
    else:
        text = files.read_text(source)
        folder = Path(source).parent
        for key in ("inputs", "baseline"):  # the caller's paths are not relative to the file
            if isinstance(path := given.get(key), str | os.PathLike) and "\n" not in str(path):
                given[key] = Path(path).absolute()
        with files.naming(source):
            data = parse_suite(text)
            case = case_in(data, folder)
        case = _with_options(case, options)
        with files.naming(source):
            suite = build_suite(case, data | given, folder, chosen)
    if variant is None:
        return suite
    if variant not in suite.cases:
        raise InspectorError(f"No variant '{variant}'. There are: {', '.join(suite.cases)}.")
    return suite.with_cases(suite.cases[variant], {})


def _addresses_in(variants: Any) -> list[str]:
    """Those that the caller gave in person."""
    listed = list(variants.values()) if isinstance(variants, Mapping) else variants
    changes = listed if isinstance(listed, list) else []
    addresses = (each.get("endpoint") for each in changes if isinstance(each, Mapping))
    return [server_address(each) for each in addresses if each and isinstance(each, str)]


def _with_options(case: Case | None, options: dict[str, Any]) -> Case:
    if case is not None and "prompt" in options:
        case = case.replace(prompt=options.pop("prompt"))
    return make_case(case, **options) if case else make_case(**options)
