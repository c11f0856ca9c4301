"""A pasted request, kept whole so that a server gets it as it was written."""

import dataclasses
from dataclasses import dataclass
from typing import Any

from pydantic import ConfigDict, with_config

Body = dict[str, Any]
SETTING_GROUPS = ("parameters", "sampling_params", "options")
CONSTRAINT_PLACES = (
    *("response_format", "structured_outputs", "json_schema", "regex", "ebnf", "grammar", "format"),
    *("guided_json", "guided_regex", "guided_choice", "guided_grammar"),
)


@with_config(ConfigDict(extra="forbid"))
@dataclass(frozen=True, kw_only=True)
class Pasted:
    route: str
    body: Body  # without keys and headers
    server: str | None = None  # the one that it seemed to be meant for
    address: str = ""  # only ever offered
    gaps: tuple[str, ...] = ()  # what of the paste is not in the body, in sentences

    def unconstrained(self) -> Pasted:
        return dataclasses.replace(self, body=without_constraint(self.body))


def without_constraint(body: Body) -> Body:
    kept = {}
    for key, value in body.items():
        if key in (*SETTING_GROUPS, "text") and isinstance(value, dict):
            kept[key] = without_constraint(value)
        elif key not in CONSTRAINT_PLACES:
            kept[key] = value
    return kept


def merged(body: Body, more: Body) -> Body:
    """A group of settings gains the new ones, and keeps its others."""
    groups = {
        key: body[key] | more[key]
        for key in SETTING_GROUPS
        if isinstance(body.get(key), dict) and isinstance(more.get(key), dict)
    }
    return body | more | groups
