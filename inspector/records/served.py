"""What a trace knows of the server that wrote it, and of how much that server showed."""

from dataclasses import dataclass
from typing import Literal

from inspector.records.pasted import Body

# exact: p and q both came from the server. bounded: the top of p did, and our matcher says which
# of those were allowed. output: it gave no way to see what was blocked.
Sight = Literal["exact", "bounded", "output"]


@dataclass(frozen=True)
class Setting:
    """A penalty, a sampler or stop strings that were in force."""

    description: str
    off: Body  # the keys of a request that turn it off


@dataclass(frozen=True)
class Disagreement:
    """Our matcher and the server parted on a token. The trace holds what the server did."""

    step: int
    text: str
    server_allowed: bool


@dataclass(frozen=True, kw_only=True)
class Served:
    address: str
    kind: str  # as in a case's `server`; "openai" for any other service of that style
    label: str
    version: str | None
    model: str
    route: str
    sight: Sight
    listed: int | None = None  # candidates a step that it would give
    prompt_length: int | None = None  # in tokens
    refusal: str = ""  # of the constraint, in the server's words; the steps then have no mask
    ignored: bool = False  # it took the request, and applied no mask
    penalty: Setting | None = None  # only if it moved a token
    sampler: Setting | None = None  # only if the request left the temperature to the server
    stops: Setting | None = None  # the request's stop strings
    disagreements: tuple[Disagreement, ...] = ()
    differences: tuple[str, ...] = ()  # between what the user gave and what was sent, in sentences
    failure: str = ""  # it stopped answering before the output was examined
    unseen: tuple[str, ...] = ()  # clauses that say what could not be examined
    notes: tuple[str, ...] = ()

    @property
    def title(self) -> str:
        return titled(self.label, self.version)


def titled(label: str, version: str | None) -> str:
    return f"{label} {version}" if version else label
