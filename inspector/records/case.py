"""What to run. A case's keys are the arguments of `inspector.run`, and its file holds just those.

A case never names a file, so one from a stranger is safe to build.
"""

import dataclasses
import difflib
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, Self

from pydantic import ConfigDict, with_config

from inspector.core import files
from inspector.core.addresses import KEY_VARIABLE, names_a_secret, server_address
from inspector.core.errors import InspectorError
from inspector.records.settings import (
    ANY_JSON,
    CLASS_KEYS,
    CONSTRAINT_KEYS,
    MAX_PROMPT_CHARACTERS,
    Conversation,
    Enforcement,
    Judging,
    Labels,
    Message,
    ModelSettings,
    Offer,
    Sampling,
    Serving,
    keys_of,
)

FORMAT_VERSION = 2


@with_config(ConfigDict(extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True))
@dataclass(frozen=True, kw_only=True)
class Case(Judging, Sampling, Serving, ModelSettings, Enforcement, Conversation, Labels):
    """Its keys stand in the reverse order of these groups."""

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Case:
        """Check plain data and make a case of it. Also takes `messages` and `any_json`."""
        fields = {key: value for key, value in data.items() if value is not None}
        files.check_version(fields.pop("version", FORMAT_VERSION), FORMAT_VERSION, "case")
        if fields.pop("any_json", False):
            if any(key in fields for key in CONSTRAINT_KEYS):
                raise InspectorError("Give one constraint: any_json or another, not both.")
            fields["schema"] = ANY_JSON
        _check_no_decimal_as_text(fields)
        if "expect" in fields:
            fields = _with_label_as_note(fields.pop("expect"), fields)
        if "messages" in fields:
            fields = _with_messages(fields.pop("messages"), fields)
        if isinstance(endpoint := fields.get("endpoint"), str):
            fields["endpoint"] = server_address(endpoint) if endpoint.strip() else None
        if not fields.get("endpoint"):
            fields.pop("endpoint_offered", None)
        if "prompt" not in fields:
            close = difflib.get_close_matches("prompt", [str(key) for key in fields], 1, 0.7)
            hint = f" Did you mean 'prompt' by '{close[0]}'?" if close else ""
            raise InspectorError(f"The case has no prompt.{hint}")
        case = files.build(cls, fields)
        case._check()
        return case

    @classmethod
    def from_stored(cls, data: Mapping[str, Any]) -> Case:
        """For data from a file or a paste, whose address the user did not choose."""
        return cls.from_dict({**data, "endpoint_offered": True})

    def to_dict(self) -> dict[str, Any]:
        """The arguments of `run` as plain data, without those that have their default."""
        return {key: value for key, value in self._plain().items() if key != "dropped"}

    def to_stored(self) -> dict[str, Any]:
        """With the model, since the default one may change."""
        data = self._plain() | {"model": self.model}
        data.pop("endpoint_offered", None)
        return data

    def _plain(self) -> dict[str, Any]:
        unused = None if self.endpoint else {"request"}  # it may hold a signed link
        adapter = files.adapter(Case)
        return adapter.dump_python(self, mode="json", exclude_defaults=True, exclude=unused)

    def to_yaml(self) -> str:
        return files.to_yaml({"version": FORMAT_VERSION, **self.to_stored()})

    def save(self, path: files.PathLike) -> None:
        if str(path).lower().endswith(".json"):
            data = {"version": FORMAT_VERSION, **self.to_stored()}
            files.write_text(path, files.to_json(data, 2) + "\n")
        else:
            files.write_text(path, self.to_yaml())

    def replace(self, **changes: Any) -> Case:
        """A checked copy. A new constraint takes the old one's place."""
        return Case.from_dict(self.changed(changes))

    def changed(self, changes: Mapping[str, Any]) -> dict[str, Any]:
        """What `replace` makes its case of, not yet checked."""
        fields = {key: getattr(self, key) for key in CASE_KEYS}
        if any(changes.get(key) not in (None, False) for key in (*CONSTRAINT_KEYS, "any_json")):
            fields |= dict.fromkeys(CONSTRAINT_KEYS + CLASS_KEYS)
        if "schema" in changes:  # also when it is taken away
            fields |= dict.fromkeys(CLASS_KEYS)
        if "endpoint" in changes:
            fields["endpoint_offered"] = False
        if changes.get("messages") is not None:
            fields = {k: v for k, v in fields.items() if k not in ("prompt", "history", "system")}
        return fields | dict(changes)

    def choosing(self, *addresses: str | None) -> Self:
        """Free to contact its endpoint, if that is one of those that the user has chosen."""
        is_chosen = self.endpoint_offered and self.endpoint in addresses
        return dataclasses.replace(self, endpoint_offered=False) if is_chosen else self

    def unlabelled(self) -> Case:
        return dataclasses.replace(self, name="", note="")

    @property
    def messages(self) -> list[Message]:
        """The conversation as the model gets it, without the prefill."""
        prompt = self.prompt
        if self.schema_in_prompt and self.constraint:
            prompt += f"\n\n{self.constraint.instruction}"
        system = [] if self.system is None else [Message("system", self.system)]
        return [*system, *self.history, Message("user", prompt)]

    def _check(self) -> None:
        if not self.prompt.strip():
            raise InspectorError("The prompt is empty.")
        self._check_enforcement()
        self._check_sampling()
        if self.extra_body is not None:
            _check_extra_body(self.extra_body)
        text = self.prefill + "".join(message.content for message in self.messages)
        if len(text) > MAX_PROMPT_CHARACTERS:
            raise InspectorError(f"The prompt is over {MAX_PROMPT_CHARACTERS:,} characters.")
        if re.search("[\ud800-\udfff]", text):
            raise InspectorError("The prompt holds half of a character (a lone surrogate).")


CASE_KEYS = keys_of(Case)
OFFERS: dict[str, Offer] = {
    each.name: each.metadata[Offer] for each in dataclasses.fields(Case) if each.metadata
}


@cache
def value_type(key: str) -> type:
    """bool, int or float for a key that holds one; otherwise str."""
    annotation: Any = Case.__dataclass_fields__[key].type
    kind = files.adapter(annotation).json_schema()
    name = kind.get("anyOf", [kind])[0].get("type")
    return {"boolean": bool, "integer": int, "number": float}.get(name, str)


def _check_extra_body(settings: dict[str, Any]) -> None:
    files.check_size(settings, max_values=200_000)
    try:
        files.to_json(settings)
    except (TypeError, ValueError) as error:
        raise InspectorError(f"extra_body is not JSON data: {error}.") from error
    if secret := next(filter(names_a_secret, settings), None):
        raise InspectorError(
            f"extra_body is stored in traces, so it may not hold {secret}. "
            f"Give a key in {KEY_VARIABLE}."
        )


def _check_no_decimal_as_text(fields: Mapping[str, Any]) -> None:
    for key, value in fields.items():
        items = value if isinstance(value, list | tuple) else [value]
        has_decimal = any(isinstance(item, float) for item in items)
        if has_decimal and key in CASE_KEYS and value_type(key) is str:
            raise InspectorError(f"{key}: Put a decimal in quotes, or 1.10 would become 1.1.")


def _with_label_as_note(label: Any, fields: dict[str, Any]) -> dict[str, Any]:
    """Format version 1 had a key for the diagnosis that its author expected."""
    note = f"{fields.get('note', '')} Expected: {files.to_json(label)}"
    return fields | {"note": note.strip()}


def _with_messages(messages: Any, fields: dict[str, Any]) -> dict[str, Any]:
    if "prompt" in fields or "history" in fields:
        raise InspectorError("Give a prompt or messages, not both.")
    if isinstance(messages, str) or not isinstance(messages, Sequence):
        raise InspectorError("messages must be a list of {role, content}.")
    with files.naming("messages"):
        turns = [files.build(Message, message) for message in messages]
    if turns and turns[0].role == "system" and "system" not in fields:
        fields["system"] = turns.pop(0).content
    if turns and turns[-1].role == "assistant" and not fields.get("prefill"):
        fields["prefill"] = turns.pop().content
    if not turns or turns[-1].role != "user":
        raise InspectorError("messages must end with a user's turn, or with a prefill after one.")
    return fields | {"history": turns[:-1], "prompt": turns[-1].content}
