"""Which token prefixes have been computed, and in which cache slot. Holds no tensors.

A slot stands for one token after one exact prefix. So cropping and forking cost nothing, and
reruns, probes, branches, beams and rows under one template share work without asking for it.
"""

from collections.abc import Sequence

ROOT = -1


class PrefixTree:
    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self._slots: dict[tuple[int, int], int] = {}  # (parent slot, token) -> slot
        self._free = list(reversed(range(capacity)))

    def known(self, tokens: Sequence[int]) -> list[int]:
        """The slots of the longest prefix of `tokens` that has been placed."""
        path: list[int] = []
        for token in tokens:
            slot = self._slots.get((path[-1] if path else ROOT, token))
            if slot is None:
                break
            path.append(slot)
        return path

    def place(self, rows: Sequence[Sequence[int]]) -> list[tuple[list[int], int]]:
        """Each row's slots, and how many of them were there before. May raise `capacity`."""
        placed = []
        paths = [self.known(row) for row in rows]
        missing = sum(len(row) - len(path) for row, path in zip(rows, paths, strict=True))
        if missing > len(self._free):
            self._keep_only({slot for path in paths for slot in path}, missing)
        for row, path in zip(rows, paths, strict=True):
            known = len(path)
            for token in row[len(path) :]:
                key = (path[-1] if path else ROOT, token)
                if key in self._slots:  # placed by an earlier row of this call
                    known += 1
                else:
                    self._slots[key] = self._free.pop()
                path.append(self._slots[key])
            placed.append((path, known))
        return placed

    def clear(self) -> None:
        self._keep_only(set(), 0)

    def _keep_only(self, live: set[int], missing: int) -> None:
        self.capacity = max(self.capacity, (len(live) + missing) * 5 // 4)
        self._slots = {key: slot for key, slot in self._slots.items() if slot in live}
        self._free = [slot for slot in reversed(range(self.capacity)) if slot not in live]
