"""A server with one of its models. This class is any OpenAI-style service; others know more."""

import dataclasses
import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal, Self

from inspector.constraints.constraint import Constraint
from inspector.core.errors import InspectorError
from inspector.core.tasks import Task, gather
from inspector.engines.byte_matcher import Dialect
from inspector.models.remote import http
from inspector.models.remote.output import Context, Output, Position, Token
from inspector.models.remote.routes import CHAT, COMPLETIONS, RESPONSES, Route
from inspector.records.pasted import Body
from inspector.records.served import titled
from inspector.records.settings import ANY_JSON

NAMES = {"regex": "a regex", "choices": "choices", "lark": "a Lark grammar", "gbnf": "a grammar"}
NO_PENALTY = {
    "repetition_penalty": 1,
    "repeat_penalty": 1,
    "frequency_penalty": 0,
    "presence_penalty": 0,
    "dry_multiplier": 0,
    "min_tokens": 0,
    "logit_bias": {},
}


@dataclass(frozen=True, kw_only=True)
class Server:
    kind: ClassVar[str] = "openai"
    label: ClassVar[str] = "OpenAI-style service"
    routes: ClassVar[tuple[Route, ...]] = (CHAT, COMPLETIONS, RESPONSES)
    # Which side of the mask its log-probabilities are from. None: it does not say.
    reports: ClassVar[Literal["p", "q", None]] = None
    hidden_penalty: ClassVar[str] = ""  # the key of one that it may apply without telling
    no_penalty: ClassVar[Body] = NO_PENALTY
    takes_batches: ClassVar[bool] = False
    openings: ClassVar[tuple[bytes, ...]] = ()  # what its mask may allow around an answer

    address: str
    models: tuple[str, ...] = ()
    model: str = ""
    version: str | None = None
    revision: str | None = None  # changes with the weights, template or defaults, as far as told
    defaults: Body = field(default_factory=dict)  # the sampling settings that it tells
    listed: int = 20  # candidates a step
    prefix: str = "/v1"  # some services have their OpenAI routes without it

    @property
    def title(self) -> str:
        return titled(self.label, self.version)

    def post(self, path: str, body: Body) -> Task[Any]:
        path = self.prefix + path.removeprefix("/v1") if path.startswith("/v1/") else path
        return http.post(self.address, path, body)

    def write(self, route: Route, body: Body) -> Task[Output]:
        reply = yield from self.post(route.path, body)
        with self.reading(route.path):
            return route.read(reply)

    @contextmanager
    def reading(self, path: str) -> Iterator[None]:
        try:
            yield
        except (KeyError, IndexError, TypeError, ValueError, AttributeError) as error:
            cause = f"it lacks {error}" if isinstance(error, KeyError) else "it has another shape"
            raise InspectorError(
                f"The reply of {self.address}{path} could not be read: {cause}."
            ) from None

    def route(self, path: str) -> Route | None:
        return next((each for each in self.routes if each.path == path), None)

    def with_model(self, name: str) -> Task[Self]:
        """Raises if it has no such model. A service may take names that it does not list."""
        yield from ()
        if self.reports and name not in self.models:
            raise self.lacks(name)
        return dataclasses.replace(self, model=name)

    def following(self, settings: Body) -> Self:
        """For the requests that follow one with these settings."""
        return self

    def lacks(self, name: str) -> InspectorError:
        return http.Unavailable(f"{self.address} has no model named {name}. {self.offers}")

    @property
    def offers(self) -> str:
        more = f" and {len(self.models) - 12} more" if self.models[12:] else ""
        return f"It has {', '.join(self.models[:12])}{more}." if self.models else "It lists none."

    def constraint_keys(self, constraint: Constraint, route: Route) -> Body:
        """The constraint, in the form that this server reads."""
        if constraint.kind != "schema":
            raise InspectorError(
                f"The server at {self.address} ({self.label}) has no place in its requests for "
                f'{NAMES[constraint.kind]}. Use a JSON schema, with an "enum" or a "pattern".'
            )
        schema = json.loads(constraint.text)
        if schema == ANY_JSON:
            return {"response_format": {"type": "json_object"}}
        holder = {"name": "answer", "strict": True, "schema": schema}
        return {"response_format": {"type": "json_schema", "json_schema": holder}}

    def reads_constraint(self, route: Route, body: Body) -> bool:
        """False if it is known to pass over the key that holds the constraint."""
        return True

    def fitted(self, route: Route, body: Body) -> tuple[Route, Body]:
        """Where a request must go for the settings that we added to count."""
        return route, body

    def penalties(self, settings: Body) -> Body:
        """Those in force, as far as it tells."""
        in_force = self.defaults | settings
        return {
            key: in_force[key]
            for key, neutral in NO_PENALTY.items()
            if in_force.get(key) not in (None, neutral, [])
        }

    def may_hide_a_penalty(self, settings: Body) -> bool:
        return bool(self.hidden_penalty) and self.hidden_penalty not in self.defaults | settings

    def is_greedy(self, route: Route, settings: Body) -> bool:
        in_force = self.defaults | settings
        return in_force.get("temperature") == 0 or in_force.get("top_k") == 1

    def lists_q(self, route: Route, settings: Body) -> bool:
        """Whether its log-probabilities are changed by the mask, and by nothing else."""
        return False

    def dialects(self, constraint: Constraint) -> Task[list[Dialect]]:
        """What our matcher must follow to allow what the server does; the likeliest first."""
        yield from ()
        return [Dialect(constraint)]

    def context_of(self, route: Route, body: Body, output: Output) -> Task[Context | None]:
        """The prompt as its model read it. None if a text cannot be continued from there."""
        yield from ()
        return None

    def go_on(self, contexts: Sequence[Context], limit: int) -> Task[list[Output]]:
        """Greedily, with no mask and no penalty."""
        return gather(self.continuation(context, limit) for context in contexts)

    def continuation(self, context: Context, limit: int) -> Task[Output]:
        raise InspectorError(f"This {self.label} cannot continue a given text.")

    def score(self, context: Context, tokens: Sequence[Token]) -> Task[Scores | None]:
        """The p of given tokens, in one request. None if it has no such request."""
        yield from ()
        return None

    def detokenize(self, ids: Sequence[int]) -> Task[str | None]:
        yield from ()
        return None

    def tokenize(self, text: str) -> Task[list[int] | None]:
        yield from ()
        return None


@dataclass(frozen=True)
class Scores:
    positions: list[Position]
    prompt: str = ""  # its text, where this is the only way to learn it


def plain_name(model: str) -> str:
    """To Ollama, `Smol` and `smol:latest` are one model."""
    return model.lower().removesuffix(":latest")


def optional(request: Task[Any], read: Callable[[Any], Any]) -> Task[Any]:
    """None where a server, or a proxy before it, lacks that route."""
    try:
        reply = yield from request
    except http.Rejected, http.Denied:
        return None
    try:
        return read(reply)
    except KeyError, IndexError, TypeError, AttributeError:
        return None
