"""Guessing the next tokens, so that one pass can check several. A guess never changes a result."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from inspector.models.tokenizer import Tokenizer

START = -1
LONGEST_MATCH = 4
FEW_TOKENS = 48  # a mask this narrow is spelling out fixed text, such as a key
Table = dict[tuple[int, ...], int]  # the last few tokens -> the token that followed them


def table_of(tokens: Sequence[int]) -> Table:
    return {
        tuple(tokens[end - length : end]): tokens[end]
        for length in range(1, LONGEST_MATCH + 1)
        for end in range(length, len(tokens))
    }


class Memory:
    """A model's last few outputs: after a small edit, the best guess is the answer before."""

    def __init__(self) -> None:
        self.tables: deque[Table] = deque(maxlen=4)

    def add(self, output: Sequence[int]) -> None:
        self.tables.appendleft(table_of([START, *output]))


class Guesser:
    def __init__(self, tokenizer: Tokenizer, memory: Memory, prompt: Sequence[int]) -> None:
        self.tokenizer, self.memory = tokenizer, memory
        habits = tokenizer.encode('{ "a": "b", "c": 1, "d": "e" }')
        self._tables = [table_of(prompt), table_of([START, *habits, tokenizer.stop_tokens[0]])]

    def guess(self, written: Sequence[int], mask: np.ndarray | None) -> int | None:
        for token in self._recalled((START, *written[-LONGEST_MATCH:])):
            if mask is None or mask[token]:
                if mask is None or len(self.tokenizer.piece(token)) > 1:
                    return token
                return self._spelled(mask, token)
        return None if mask is None else self._spelled(mask, None)

    def _recalled(self, recent: tuple[int, ...]) -> Iterator[int]:
        tables: Iterable[Table] = (*self.memory.tables, *self._tables)
        for length in range(min(LONGEST_MATCH, len(recent)), 0, -1):
            key = recent[-length:]
            yield from (table[key] for table in tables if key in table)

    def _spelled(self, mask: np.ndarray, otherwise: int | None) -> int | None:
        """Where the mask spells out a word, the longest piece of it."""
        if np.count_nonzero(mask) > FEW_TOKENS:
            return otherwise
        allowed = np.flatnonzero(mask).tolist()
        longest = max(allowed, key=lambda token: len(self.tokenizer.piece(token)), default=None)
        if otherwise is None or (longest and self.tokenizer.piece(longest).isalpha()):
            return longest
        return otherwise
