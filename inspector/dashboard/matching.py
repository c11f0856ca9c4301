"""Whether a result is of the case that the editor holds."""

import dataclasses
import difflib

from inspector.engines.servers import SERVERS
from inspector.models.remote.server import plain_name
from inspector.records.case import Case
from inspector.records.settings import CLASS_KEYS, ENGINES, LOCAL_KEYS, Labels, keys_of
from inspector.records.trace import Record
from inspector.suite.plan import digest

_NOT_RUN = (*keys_of(Labels), "requested_model", "device", "endpoint_offered", *CLASS_KEYS)
LOCAL_ONLY = (*LOCAL_KEYS, "server", "beams", "split_images")
COMPARED_CHARACTERS = 2_000
ALIKE = 0.6  # difflib's own mark of a close match


def fingerprint(case: Case) -> str:
    """Equal for cases that give the same result."""
    unread = (*_NOT_RUN, *(LOCAL_ONLY if case.endpoint else ["extra_body"]))
    keys = {key: value for key, value in case.to_dict().items() if key not in unread}
    return digest(keys | {"model": plain_name(case.model)} if case.endpoint else keys)


def as_asked(trace: Record, given: Case | None = None) -> Case:
    """A trace's case names the engine that ran, though the user may have left that to auto.

    `given` is the case that its job got. Without it, the engines that were tried must tell.
    """
    case = trace.case
    if case.endpoint:  # it names the model as the server does
        return given or case
    if given:
        return dataclasses.replace(case, engine=given.engine)
    first = SERVERS[case.server].engines[0] if case.server else ENGINES[0]
    tried = [attempt.engine for attempt in trace.attempts]
    by_auto = tried[:1] == [first] or trace.origin.kind == "replay"
    return dataclasses.replace(case, engine="auto") if by_auto else case


def cases_behind(trace: Record, asked: Case) -> list[Case]:
    """Each case that can have given this run: with its engine and its seed, or without."""
    pinned = [asked, trace.case]
    return [*pinned, *(dataclasses.replace(case, seed=None) for case in pinned)]


def is_later_state(original: Case, edited: Case) -> bool:
    """Whether `edited` is that case after some work, or its template, rather than another case."""
    before, after = original.constraint, edited.constraint
    if before is None or after is None or before.kind != after.kind:
        return False
    if before == after or _names(original) & _names(edited):
        return True
    return _alike(original.prompt, edited.prompt)


def _names(case: Case) -> set[str]:
    return set(case.choices or (case.schema or {}).get("properties", ()))


def _alike(one: str, other: str) -> bool:
    before, after = (text[:COMPARED_CHARACTERS].split() for text in (one, other))
    return difflib.SequenceMatcher(None, before, after, autojunk=False).ratio() >= ALIKE
