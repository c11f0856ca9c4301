"""What to run. A case's keys are the arguments of `inspector.run`, and its file holds just those.

A case never names a file, so one from a stranger is safe to build.
"""

import dataclasses
import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field, with_config

from inspector import files
from inspector.constraints.constraint import Constraint, check_constraint, grammar_kind
from inspector.errors import InspectorError
from inspector.servers import SERVERS

FORMAT_VERSION = 1
DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
VISION_MODEL = "HuggingFaceTB/SmolVLM-256M-Instruct"
MODELS = (DEFAULT_MODEL, "HuggingFaceTB/SmolLM2-360M-Instruct", VISION_MODEL)
ENGINES = ("outlines", "xgrammar", "llguidance", "lm-format-enforcer")
ANY_JSON = {"type": "object"}  # what servers compile for JSON mode
CONSTRAINT_KEYS = ("schema", "regex", "choices", "grammar")
MAX_TOKENS = 16_384
MAX_PROMPT_CHARACTERS = 2_000_000
MAX_BEAMS = 16

Whitespace = Literal["default", "compact", "spaced", "flexible"]
KeyOrder = Literal["default", "schema", "any"]
Device = Literal["auto", "cpu", "cuda", "mps"]
Precision = Literal["float32", "bfloat16", "float16"]


@with_config(ConfigDict(extra="forbid"))
@dataclass(frozen=True)
class Message:
    role: Literal["system", "user", "assistant", "tool"]
    content: str


@with_config(ConfigDict(extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True))
@dataclass(frozen=True, kw_only=True)
class Case:
    name: str = ""
    note: str = ""  # what to look for
    expect: Any = None  # a labelled case's diagnosis; no run reads it

    system: str | None = None
    history: tuple[Message, ...] = ()  # the turns between the system prompt and the prompt
    prompt: str
    images: tuple[Annotated[str, Field(pattern="^data:image/")], ...] = ()
    split_images: bool = True
    prefill: str = ""  # the start of the answer, as forced steps
    schema_in_prompt: bool = False
    chat_template: bool = True

    schema: dict[str, Any] | None = None
    regex: str | None = None
    choices: tuple[str, ...] | None = None
    grammar: str | None = None
    constrain_after: str = ""  # the mask starts after this text, such as "</think>"
    mask: bool = True  # without it, the constraint only validates the output

    engine: str = "auto"
    server: str | None = None
    whitespace: Whitespace = "default"
    key_order: KeyOrder = "default"

    model: str = DEFAULT_MODEL
    requested_model: str | None = None  # what a pasted request named, if that is not `model`
    device: Device = "auto"
    precision: Precision = "float32"

    max_tokens: Annotated[int, Field(ge=1, le=MAX_TOKENS)] = 512
    temperature: Annotated[float, Field(ge=0)] = 0.0
    top_k: Annotated[int, Field(ge=1, le=2**31)] | None = None
    top_p: Annotated[float, Field(gt=0, le=1)] | None = None
    seed: Annotated[int, Field(ge=0, lt=2**64)] | None = None
    beams: Annotated[int, Field(ge=1, le=MAX_BEAMS)] = 1

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> "Case":
        """Check plain data and make a case of it. Also takes `messages` and `any_json`."""
        fields = {key: value for key, value in data.items() if value is not None}
        files.check_version(fields.pop("version", FORMAT_VERSION), FORMAT_VERSION, "case")
        if fields.pop("any_json", False):
            if any(key in fields for key in CONSTRAINT_KEYS):
                raise InspectorError("Give one constraint: any_json or another, not both.")
            fields["schema"] = ANY_JSON
        listed = fields.get("choices")
        if isinstance(listed, list | tuple) and any(isinstance(each, float) for each in listed):
            raise InspectorError("choices: Put a decimal in quotes, or 1.10 would become 1.1.")
        if "messages" in fields:
            fields = _with_messages(fields.pop("messages"), fields)
        if "prompt" not in fields:
            raise InspectorError("The case has no prompt.")
        case = files.build(cls, fields)
        case._check()
        return case

    def to_dict(self) -> dict[str, Any]:
        """Plain data, without the keys that have their default."""
        return files.adapter(Case).dump_python(self, mode="json", exclude_defaults=True)

    def to_yaml(self) -> str:
        return files.to_yaml({"version": FORMAT_VERSION, **self.to_dict(), "model": self.model})

    def save(self, path: files.PathLike) -> None:
        data = {"version": FORMAT_VERSION, **self.to_dict(), "model": self.model}
        as_json = str(path).lower().endswith(".json")
        files.write_text(path, files.to_json(data, 2) + "\n" if as_json else self.to_yaml())

    def replace(self, **changes: Any) -> "Case":
        """A checked copy. A new constraint takes the old one's place."""
        fields = {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}
        if any(changes.get(key) not in (None, False) for key in (*CONSTRAINT_KEYS, "any_json")):
            fields |= dict.fromkeys(CONSTRAINT_KEYS)
        if changes.get("messages") is not None:
            fields |= {"prompt": None, "history": None, "system": None}
        return Case.from_dict(fields | changes)

    @property
    def constraint(self) -> Constraint | None:
        if self.schema is not None:
            return Constraint("schema", files.to_json(self.schema))
        if self.choices is not None:
            return Constraint("choices", json.dumps(self.choices))
        if self.grammar is not None:
            return Constraint(grammar_kind(self.grammar), self.grammar)
        return None if self.regex is None else Constraint("regex", self.regex)

    @property
    def messages(self) -> list[Message]:
        """The conversation as the model gets it, without the prefill."""
        prompt = self.prompt
        if self.schema_in_prompt and self.constraint:
            prompt += f"\n\n{self.constraint.instruction}"
        system = [] if self.system is None else [Message("system", self.system)]
        return [*system, *self.history, Message("user", prompt)]

    def _check(self) -> None:
        given = [key for key in CONSTRAINT_KEYS if getattr(self, key) is not None]
        if len(given) > 1:
            raise InspectorError(f"Give one constraint, not {' and '.join(given)}.")
        if not self.prompt.strip():
            raise InspectorError("The prompt is empty.")
        if self.engine not in ("auto", *ENGINES):
            raise InspectorError(f"Unknown engine '{self.engine}'. Use auto, {', '.join(ENGINES)}.")
        if self.server is not None and self.server not in SERVERS:
            raise InspectorError(f"Unknown server '{self.server}'. Use {', '.join(SERVERS)}.")
        if self.beams > 1 and self.temperature:
            raise InspectorError("Beam search does not sample: set temperature 0, or one beam.")
        if self.schema is not None:
            files.check_size(self.schema, max_values=200_000)
        try:
            constraint = self.constraint
        except (TypeError, ValueError) as error:
            raise InspectorError(f"The schema is not JSON data: {error}.") from error
        if constraint:
            check_constraint(constraint)
        text = self.prefill + "".join(message.content for message in self.messages)
        if len(text) > MAX_PROMPT_CHARACTERS:
            raise InspectorError(f"The prompt is over {MAX_PROMPT_CHARACTERS:,} characters.")
        if re.search("[\ud800-\udfff]", text):
            raise InspectorError("The prompt holds half of a character (a lone surrogate).")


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
