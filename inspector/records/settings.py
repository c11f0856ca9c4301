"""The keys of a case, in groups. Flags, the form and the file's keys all come from here."""

import dataclasses
import json
import re
from dataclasses import dataclass
from typing import Annotated, Any, Literal, get_args

from pydantic import ConfigDict, Field, with_config

from inspector.constraints.constraint import Constraint, check_constraint, grammar_kind
from inspector.core import files
from inspector.core.errors import InspectorError
from inspector.core.json_paths import field_path
from inspector.records.pasted import Pasted

DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
VISION_MODEL = "HuggingFaceTB/SmolVLM-256M-Instruct"
MODELS = (DEFAULT_MODEL, "HuggingFaceTB/SmolLM2-360M-Instruct", VISION_MODEL)
ENGINES = ("outlines", "xgrammar", "llguidance", "lm-format-enforcer")
SERVER_NAMES = ("vllm", "sglang", "tgi", "openai", "llama.cpp", "ollama")
ANY_JSON = {"type": "object"}  # what servers compile for JSON mode
CONSTRAINT_KEYS = ("schema", "regex", "choices", "grammar")
CLASS_KEYS = ("schema_source", "schema_class", "schema_digest")  # they go with a schema
LOCAL_KEYS = ("engine", "whitespace", "key_order", "device", "precision")  # no server reads these
MAX_SOURCE_CHARACTERS = 300_000
MAX_TOKENS = 16_384
MAX_PROMPT_CHARACTERS = 2_000_000
MAX_BEAMS = 16

Whitespace = Literal["default", "compact", "spaced", "flexible"]
KeyOrder = Literal["default", "schema", "any"]
Device = Literal["auto", "cpu", "cuda", "mps"]
Precision = Literal["float32", "bfloat16", "float16"]


@dataclass(frozen=True)
class Offer:
    """How a key is put to users. A key without one has no flag."""

    label: str  # in the form
    help: str  # of the flag
    options: tuple[str, ...] = ()


def offered(label: str, help: str, options: tuple[str, ...] = (), **default: Any) -> Any:
    return dataclasses.field(metadata={Offer: Offer(label, help, options)}, **default)


def keys_of(group: type) -> tuple[str, ...]:
    return tuple(each.name for each in dataclasses.fields(group))


@with_config(ConfigDict(extra="forbid"))
@dataclass(frozen=True)
class Message:
    role: Literal["system", "user", "assistant", "tool"]
    content: str


@with_config(ConfigDict(extra="forbid"))
@dataclass(frozen=True, kw_only=True)
class Ruling:
    """The user's word on one mapping, such as "Germany" written as "DE"."""

    path: str | None = None  # with none, in any field
    wanted: str | bool | int | float | None
    got: str | bool | int | float
    right: bool

    def __post_init__(self) -> None:
        if self.path is not None:
            object.__setattr__(self, "path", field_path(self.path))


@dataclass(frozen=True, kw_only=True)
class Judging:
    """For the verdict. No run reads these."""

    rulings: tuple[Ruling, ...] = ()
    # What a pasted request held that a case cannot, in sentences.
    dropped: tuple[str, ...] = dataclasses.field(default=(), compare=False)


@dataclass(frozen=True, kw_only=True)
class Labels:
    """For people. No run reads these."""

    name: str = ""
    note: str = ""  # what to look for


@dataclass(frozen=True, kw_only=True)
class Conversation:
    """What the model reads."""

    system: str | None = offered("System prompt", "The system prompt.", default=None)
    history: tuple[Message, ...] = ()  # the turns between the system prompt and the prompt
    prompt: str = offered("Prompt", "The user's message.")
    images: tuple[Annotated[str, Field(pattern="^data:image/")], ...] = offered(
        "Add a picture", "A picture; may be repeated.", default=()
    )
    split_images: bool = offered(
        "Split into tiles (sharper, slower)", "Unsplit pictures are quicker.", default=True
    )
    prefill: str = offered("Start of the answer", "The start of the answer.", default="")
    schema_in_prompt: bool = offered(
        "Put the constraint in the prompt", "Show the constraint to the model.", default=False
    )
    chat_template: bool = offered("Use the chat template", "On unless turned off.", default=True)

    @property
    def given_texts(self) -> list[str]:
        """What the user wrote, without what `schema_in_prompt` adds."""
        return [self.system or "", *(turn.content for turn in self.history), self.prompt]


@dataclass(frozen=True, kw_only=True)
class Enforcement:
    """The constraint, and how it is applied."""

    schema: dict[str, Any] | None = offered(
        "JSON Schema or Pydantic", "JSON, YAML, or Pydantic source (models.py:Name).", default=None
    )
    # The Pydantic class that `schema` came from. Its source is parsed, and never run.
    schema_source: Annotated[str, Field(max_length=MAX_SOURCE_CHARACTERS)] | None = None
    schema_class: str | None = None
    schema_digest: str | None = None  # of the code of a class that was given to the API
    regex: str | None = offered("Regex", "A pattern for the whole answer.", default=None)
    choices: tuple[str, ...] | None = offered(
        "Choices", "Comma-separated, or repeated.", default=None
    )
    grammar: str | None = offered("Grammar", "A Lark or GBNF grammar.", default=None)
    constrain_after: str = offered(
        "Start the mask after", "Start the mask after this, as in </think>.", default=""
    )
    mask: bool = offered("Apply the mask", "Without the mask, only validate.", default=True)
    engine: str = offered("Engine", "Whose mask.", ("auto", *ENGINES), default="auto")
    server: str | None = offered(
        "Served by", "Use this server's engine.", SERVER_NAMES, default=None
    )
    whitespace: Whitespace = offered(
        "Whitespace", "What JSON may have.", get_args(Whitespace), default="default"
    )
    key_order: KeyOrder = offered(
        "Key order", "Of an object's keys.", get_args(KeyOrder), default="default"
    )

    @property
    def constraint(self) -> Constraint | None:
        if self.schema is not None:
            return Constraint("schema", files.to_json(self.schema))
        if self.choices is not None:
            return Constraint("choices", json.dumps(self.choices))
        if self.grammar is not None:
            return Constraint(grammar_kind(self.grammar), self.grammar)
        return None if self.regex is None else Constraint("regex", self.regex)

    def _check_enforcement(self) -> None:
        given = [key for key in CONSTRAINT_KEYS if getattr(self, key) is not None]
        if len(given) > 1:
            raise InspectorError(f"Give one constraint, not {' and '.join(given)}.")
        for key in CLASS_KEYS:
            if self.schema is None and getattr(self, key) is not None:
                raise InspectorError(f"{key} needs a schema. Give Pydantic source as the schema.")
        if self.engine not in ("auto", *ENGINES):
            raise InspectorError(f"Unknown engine '{self.engine}'. Use auto, {', '.join(ENGINES)}.")
        if self.server is not None and self.server not in SERVER_NAMES:
            raise InspectorError(f"Unknown server '{self.server}'. Use {', '.join(SERVER_NAMES)}.")
        if self.schema is not None:
            files.check_size(self.schema, max_values=200_000)
        try:
            constraint = self.constraint
        except (TypeError, ValueError) as error:
            raise InspectorError(f"The schema is not JSON data: {error}.") from error
        if constraint:
            check_constraint(constraint)


@dataclass(frozen=True, kw_only=True)
class ModelSettings:
    """Which model runs, and where."""

    model: str = offered(
        "Model", "A Hub name or a folder; with an endpoint, its name there.", default=DEFAULT_MODEL
    )
    requested_model: str | None = None  # what a pasted request named, if that is not `model`
    device: Device = offered("Device", "Where it runs.", get_args(Device), default="auto")
    precision: Precision = offered(
        "Precision", "Of its arithmetic.", get_args(Precision), default="float32"
    )

    @property
    def short_model_name(self) -> str:
        return re.split(r"[/\\]", self.model.rstrip("/\\"))[-1]


@dataclass(frozen=True, kw_only=True)
class Serving:
    """For a model on the user's own server."""

    endpoint: str | None = offered(
        "Your server", "Run on your own server, as in http://localhost:8000.", default=None
    )
    # The address came from a file. It is not contacted until the user gives it themselves.
    endpoint_offered: bool = dataclasses.field(default=False, compare=False)
    extra_body: dict[str, Any] | None = None  # more keys for the request
    request: Pasted | None = dataclasses.field(default=None, compare=False, repr=False)

    @property
    def chosen_endpoint(self) -> str | None:
        return None if self.endpoint_offered else self.endpoint

    @property
    def offered_address(self) -> str | None:
        """An address that the case names, and that the user has not chosen."""
        if self.endpoint:
            return self.endpoint if self.endpoint_offered else None
        return self.request.address or None if self.request else None


@dataclass(frozen=True, kw_only=True)
class Sampling:
    """How tokens are picked."""

    max_tokens: Annotated[int, Field(ge=1, le=MAX_TOKENS)] = offered(
        "Token limit", "512 unless given.", default=512
    )
    temperature: Annotated[float, Field(ge=0)] = offered(
        "Temperature", "0, which is greedy, unless given.", default=0.0
    )
    top_k: Annotated[int, Field(ge=1, le=2**31)] | None = offered(
        "Top-k", "Sample among this many tokens.", default=None
    )
    top_p: Annotated[float, Field(gt=0, le=1)] | None = offered(
        "Top-p", "Sample among the tokens that hold this much.", default=None
    )
    seed: Annotated[int, Field(ge=0, lt=2**64)] | None = offered(
        "Seed", "Drawn and recorded, unless given.", default=None
    )
    beams: Annotated[int, Field(ge=1, le=MAX_BEAMS)] = offered(
        "Beams", "Beam search with this many beams.", default=1
    )

    def _check_sampling(self) -> None:
        if self.beams > 1 and self.temperature:
            raise InspectorError("Beam search does not sample: set temperature 0, or one beam.")
