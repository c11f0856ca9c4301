"""All that one tab has typed or chosen, and the history that lets no change lose any of it."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any, NamedTuple

from inspector.core.text import shared_length

MAX_STEPS = 100
FEW_WORDS = 12  # characters
Values = dict[str, Any]


class Step(NamedTuple):
    change: str  # as in "Undid <change>"
    work: Values  # on the other side of that change


class Draft(Mapping[str, Any]):
    """Its `work` is the values that have a history. The rest only say where the user is."""

    def __init__(self, values: Values, work: Collection[str]) -> None:
        self._values, self._work = values, work
        self.past: list[Step] = []
        self.undone: list[Step] = []
        self._typing_in: str | None = None

    def __getitem__(self, name: str) -> Any:
        return self._values[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def remember(self, values: Values) -> set[str]:
        """Take these with no step in the history. Like all that follow, it names what changed."""
        changed = self._differing(values)
        self._values |= values
        return changed

    def change(self, change: str, values: Values) -> set[str]:
        if self._differing(values).intersection(self._work):
            # What was undone moves into the past, where an editor would drop it.
            earlier = [Step("an earlier Undo", step.work) for step in self.undone]
            self.past = [*self.past, *earlier, self._step(change)][-MAX_STEPS:]
            self.undone = []
            self._typing_in = None
        return self.remember(values)

    def type_in(self, name: str, label: str, value: Any) -> set[str]:
        """Typing in one field is one step, however often it pauses, until it deletes much."""
        if name == self._typing_in and not _drops_much(self.get(name), value):
            return self.remember({name: value})
        changed = self.change(f"your change to {label}", {name: value})
        if changed.intersection(self._work):
            self._typing_in = name
        return changed

    def end_typing(self) -> None:
        self._typing_in = None

    def undo(self) -> set[str]:
        return self._move(self.past, self.undone)

    def redo(self) -> set[str]:
        return self._move(self.undone, self.past)

    def history(self) -> dict[str, Any]:
        """As plain data. A step holds only what differs from the one before it."""
        steps = []
        before: Values = {}
        for change, work in [*self.past, *self.undone]:
            steps.append([change, {name: work[name] for name in _differing(before, work)}])
            before = work
        return {"steps": steps, "past": len(self.past)}

    def take_history(self, history: Mapping[str, Any]) -> None:
        steps = []
        work: Values = {}
        for change, differing in history["steps"]:
            work = work | differing
            steps.append(Step(change, work))
        self.past, self.undone = steps[: history["past"]], steps[history["past"] :]

    def _move(self, source: list[Step], target: list[Step]) -> set[str]:
        if not source:
            return set()
        step = source.pop()
        target.append(self._step(step.change))
        self._typing_in = None
        return self.remember(step.work)

    def _step(self, change: str) -> Step:
        return Step(change, {name: self._values[name] for name in self._work})

    def _differing(self, values: Values) -> set[str]:
        return _differing(self._values, values)


def _differing(old: Values, new: Values) -> set[str]:
    return {name for name, value in new.items() if name not in old or old[name] != value}


def _drops_much(before: Any, after: Any) -> bool:
    """Whether a text was typed over, or lost more than a word or two."""
    if not (isinstance(before, str) and isinstance(after, str)):
        return False
    start = shared_length(before, after)
    end = shared_length(before[start:][::-1], after[start:][::-1])
    return len(before) - start - end > FEW_WORDS
