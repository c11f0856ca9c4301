"""A case as the editor's fields hold it, and back. The fields may hold anything that was typed."""

import dataclasses
import json
from collections.abc import Mapping
from typing import Any

from inspector.core import files
from inspector.core.errors import InspectorError
from inspector.core.splicing import NARROW_JSON, spliced
from inspector.core.text import quote
from inspector.dashboard.matching import LOCAL_ONLY
from inspector.readers.case_file import with_files_read
from inspector.readers.python.reader import schema_keys, source_fits
from inspector.readers.schema_text import read_schema
from inspector.readers.wrappers import unwrapped
from inspector.records.case import CASE_KEYS, OFFERS, Case, value_type
from inspector.records.settings import (
    ANY_JSON,
    CLASS_KEYS,
    CONSTRAINT_KEYS,
    DEFAULT_MODEL,
    Enforcement,
    Labels,
    keys_of,
)

KINDS = {
    **{key: OFFERS[key].label for key in CONSTRAINT_KEYS},
    "any_json": "Any JSON",
    "none": "None",
}
# As text. A browser's number field cannot always be emptied, keeps its old value behind one that it
# refuses, and lacks the 64 bits of a seed.
NUMBERS = [key for key in CASE_KEYS if value_type(key) in (int, float)]
_NOT_PLAIN = (
    *keys_of(Labels),
    "system",
    "history",
    "images",
    *NUMBERS,
    "rulings",
    "dropped",
    "model",
    "endpoint_offered",
    "extra_body",
    "request",
    *CONSTRAINT_KEYS,
    *CLASS_KEYS,
)
PLAIN = [key for key in CASE_KEYS if key not in _NOT_PLAIN]
# Each place has fields of its own, which keep their values while the case runs in the other.
LOCAL_FIELDS = ("model", *LOCAL_ONLY)
SERVER_FIELDS = ("server_model", "extra_body")
EXTRA_BODY = "More request keys"


def fields_of(case: Case) -> dict[str, Any]:
    kind = next((key for key in CONSTRAINT_KEYS if getattr(case, key) is not None), "none")
    history = case.to_dict().get("history")
    shown = _schema_text(case)
    of_class = {key: getattr(case, key) for key in ("schema", *CLASS_KEYS)}
    has_class = case.schema_class or case.schema_source
    plain = {name: getattr(case, name) for name in PLAIN}
    numbers = {name: number_text(getattr(case, name)) for name in NUMBERS}
    return {
        **plain,
        **numbers,
        "kind": "any_json" if case.schema == ANY_JSON else kind,
        "model": DEFAULT_MODEL if case.endpoint else case.model,
        "server_model": case.model if case.endpoint else "",
        "extra_body": files.to_json(case.extra_body) if case.extra_body else "",
        "request": case.request and dataclasses.asdict(case.request),
        "system": case.system or "",
        "history": files.to_yaml(history) if history else "",
        "images": list(case.images),
        "rulings": case.to_dict().get("rulings", []),
        "dropped": list(case.dropped),
        "schema": shown,
        # No widget shows this. The text alone does not say which class it was, or how it was sent.
        "loaded_class": {"text": shown, "keys": of_class} if has_class else None,
        "regex": (case.regex or "").replace("\n", r"\n"),
        "choices": "\n".join(map(_choice_line, case.choices or ())),
        "grammar": case.grammar or "",
    }


def case_of(fields: Mapping[str, Any]) -> Case:
    """Its endpoint is only offered, until the caller says that the user has chosen it."""
    unread = unread_fields(fields["endpoint"])
    data = {name: fields[name] for name in PLAIN if name not in unread}
    data |= {"system": fields["system"] or None, "images": fields["images"]}
    data |= {
        "rulings": fields["rulings"],
        "dropped": fields["dropped"],
        "request": fields["request"],
    }
    data["model"] = fields["server_model" if fields["endpoint"] else "model"].strip() or None
    data |= {name: _read_number(name, fields[name]) for name in NUMBERS if name not in unread}
    if fields["endpoint"] and fields["extra_body"].strip():
        with files.naming(EXTRA_BODY):
            data["extra_body"] = files.parse_data(fields["extra_body"])
    if fields["history"].strip():
        with files.naming("Earlier turns"):
            data["history"] = files.parse_data(fields["history"])
    if (kind := fields["kind"]) == "schema":
        with files.naming("Schema"):
            data |= _read_schema(fields["schema"], fields.get("loaded_class"))
    elif kind == "choices":
        data["choices"] = [
            _read_choice(line) for line in fields["choices"].split("\n") if line.strip()
        ]
    elif kind == "regex":
        data["regex"] = fields["regex"].strip("\n")  # Enter, pressed to run it
    elif kind == "grammar":
        data |= with_files_read({"grammar": fields["grammar"]}, None)  # refuses a file's name
    elif kind == "any_json":
        data["any_json"] = True
    return Case.from_stored(data)


def unread_fields(endpoint: str | None) -> tuple[str, ...]:
    return LOCAL_FIELDS if endpoint else SERVER_FIELDS


def differing(before: Case, after: Case) -> dict[str, Any]:
    """The fields to change for `after`. Those that mean the same already stay as they are typed."""
    old, new = fields_of(before), fields_of(after)
    changed = {name for name in new if new[name] != old[name]}
    if bool(before.endpoint) != bool(after.endpoint):
        changed |= set(unread_fields(before.endpoint))  # `before` does not tell what these hold
        changed -= {"model" if after.endpoint else "server_model"}
    return {name: value for name, value in new.items() if name in changed}


def patched_schema(text: str, before: Case, after: Case) -> str | None:
    """The typed schema with only the change written anew. None if that cannot be done."""
    if before.schema_source:
        return after.schema_source
    try:
        typed = files.parse_data(text)
    except InspectorError:  # it stands in a fence, say
        return None
    changed = _replaced(typed, before.schema, after.schema)
    return None if unwrapped(changed) != after.schema else spliced(text, changed)


def _replaced(data: Any, old: Any, new: Any) -> Any:
    """A schema may stand inside a wrapper, such as a tool."""
    if data == old:
        return new
    if isinstance(data, dict):
        return {key: _replaced(value, old, new) for key, value in data.items()}
    return [_replaced(item, old, new) for item in data] if isinstance(data, list) else data


def number_text(number: object) -> str:
    return "" if number is None else str(number).removesuffix(".0")


def _read_number(key: str, text: str) -> float | None:
    """An empty field has the default."""
    if not text.strip():
        return None
    kind = value_type(key)
    try:
        return kind(text.replace(",", "."))
    except ValueError:
        needed = "a number" if kind is float else "a whole number"
        raise InspectorError(f"{OFFERS[key].label} must be {needed}, not {quote(text)}.") from None


def _schema_text(case: Case) -> str:
    if case.schema_source and source_fits(case.schema_source, case.schema_class, case.schema):
        return case.schema_source
    return "" if case.schema is None else NARROW_JSON.of(case.schema)


def _read_schema(text: str, loaded: Mapping[str, Any] | None) -> dict[str, Any]:
    if loaded and text == loaded["text"]:
        return loaded["keys"]
    keys = read_schema(text)
    if loaded and "schema_class" in keys and keys["schema_class"] == loaded["keys"]["schema_class"]:
        return schema_keys(text, like=Enforcement(**loaded["keys"]))  # the same class, edited
    return keys


def _choice_line(choice: str) -> str:
    """In quotes where a plain line would not read back the same."""
    return (
        choice if "\n" not in choice and _read_choice(choice) == choice else files.to_json(choice)
    )


def _read_choice(line: str) -> str:
    try:
        return json.loads(line) if line.strip().startswith('"') else line.strip()
    except ValueError:
        return line.strip()
