"""What vLLM and SGLang share: they are given a prompt as token ids, and can score one."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from cachetools import LRUCache

from inspector.core.tasks import Task, gather
from inspector.models.remote.output import Context, Token
from inspector.models.remote.server import Server

# Scoring reads the whole prompt again, and holds logits for all of it: too much to ask of a server
# at work.
LONGEST_SCORED = 8192
_ids: LRUCache[tuple[str, str, str | None, str], list[int]] = LRUCache(4096)


@dataclass(frozen=True, kw_only=True)
class ServerOfIds(Server):
    reports = "q"
    takes_batches: ClassVar[bool] = True

    def tokenize(self, text: str) -> Task[list[int]]:
        """As in mid-text: some tokenizers put a space before a text's first token."""
        alone, after_break = yield from gather([self._encode("\n"), self._encode(f"\n{text}")])
        if after_break[: len(alone)] == alone:
            return after_break[len(alone) :]
        return (yield from self._encode(text))

    def prompts(self, contexts: Sequence[Context]) -> Task[list[list[int]]]:
        unknown = list({each for one in contexts for each in one.tokens if each.id is None})
        found = yield from gather(self.tokenize(each.text) for each in unknown)
        spelled = dict(zip(unknown, found, strict=True))

        def ids(token: Token) -> list[int]:
            return spelled[token] if token.id is None else [token.id]

        return [
            [*context.prompt_tokens, *(id for token in context.tokens for id in ids(token))]
            for context in contexts
        ]

    def _encode(self, text: str) -> Task[list[int]]:
        key = (self.address, self.model, self.revision, text)
        if (ids := _ids.get(key)) is None:
            body = {"model": self.model, "prompt": text, "add_special_tokens": False}
            reply = yield from self.post("/tokenize", body)
            with self.reading("/tokenize"):
                ids = _ids[key] = list(reply["tokens"])
        return ids


def can_be_scored(context: Context, tokens: Sequence[Token]) -> bool:
    length = len(context.prompt_tokens) + len(context.tokens) + len(tokens)
    return length <= LONGEST_SCORED and all(token.id is not None for token in tokens)
