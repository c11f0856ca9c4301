"""The work on constraints that needs no engine, and may still take for ever."""

from functools import lru_cache

from cachetools import LRUCache

from inspector.constraints.automaton import Automaton, automaton_of, finite_strings
from inspector.core.errors import InspectorError
from inspector.core.tasks import Task, drive
from inspector.engines import sandbox

_matches: LRUCache[tuple[str, int], list[str]] = LRUCache(256)


def few_matches(pattern: str, limit: int) -> Task[list[str]]:
    """Every text that the pattern matches, or nothing if there are over `limit`."""
    if (pattern, limit) not in _matches:
        try:
            _matches[pattern, limit] = yield from sandbox.call(finite_strings, pattern, limit)
        except sandbox.Refused, sandbox.LimitReached:
            _matches[pattern, limit] = []
    return _matches[pattern, limit]


def drawable(pattern: str) -> Automaton:
    """`automaton_of`, safe to call from a page. Raises InspectorError, and says why."""
    if isinstance(built := _built_in_sandbox(pattern), str):
        raise InspectorError(f"This pattern cannot be drawn: {built}.")
    return built


@lru_cache(maxsize=128)  # refusals too, or every click would wait out the time limit again
def _built_in_sandbox(pattern: str) -> Automaton | str:
    try:
        return drive(sandbox.call(automaton_of, pattern))
    except sandbox.Refused as error:
        return str(error)
    except sandbox.LimitReached as error:
        return f"building its states {error}"
