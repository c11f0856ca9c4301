"""The case behind a call of generate(), as far as its tokens and settings tell."""

import dataclasses
from collections.abc import Iterator, Sequence
from typing import Any, get_args

from inspector.records.case import Case
from inspector.records.settings import MAX_BEAMS, MAX_TOKENS, Device, Precision
from inspector.tracking.observer import Observer

MAX_EXCHANGES = 16
UNKNOWN_PROMPT = "(The prompt was not given as text.)"
_PLACE = "\ue000"  # a private character, which stands for a message's content
_RERUN_APPLIES = {"TemperatureLogitsWarper", "TopKLogitsWarper", "TopPLogitsWarper"}


def precision_of(model: Any) -> str:
    return str(model.dtype).removeprefix("torch.")


def case_of(given: Case, model: Any, observer: Observer, prompt: Sequence[int]) -> Case:
    """`given` holds what the user told track(): the constraint, and perhaps its engine."""
    config, processors = observer.config, observer.processors
    device, precision = model.device.type, precision_of(model)
    sampler = {
        "temperature": config.temperature or 1.0,
        "top_k": config.top_k or None,
        "top_p": config.top_p if config.top_p and config.top_p < 1 else None,
    }
    left_out = ", ".join(name for name in processors.others if name not in _RERUN_APPLIES)
    settings: dict[str, Any] = {
        "note": left_out and f"The tracked call also ran {left_out}. A rerun does not.",
        "engine": (given.engine == "auto" and processors.engine) or given.engine,
        "model": model.name_or_path or f"{type(model).__name__} in memory",
        "device": device if device in get_args(Device) else "auto",
        "precision": precision if precision in get_args(Precision) else "float32",
        "max_tokens": min(observer.limit, MAX_TOKENS),
        **(sampler if config.do_sample else {"beams": min(observer.beams, MAX_BEAMS)}),
    }
    case = dataclasses.replace(given, **settings)
    return case.replace(**_conversation(observer, prompt))


def prompt_text(library: Any, tokens: Sequence[int]) -> str:
    return library.decode(list(tokens), clean_up_tokenization_spaces=False)


def _conversation(observer: Observer, tokens: Sequence[int]) -> dict[str, Any]:
    """The messages that the chat template turns into these tokens, or else their plain text."""
    library = observer.library
    text = prompt_text(library, tokens)
    for messages in _readings(observer, text) if library.chat_template else ():
        if library(_templated(library, messages), add_special_tokens=False).input_ids == [*tokens]:
            return {"messages": messages}
    opening = library("").input_ids[:1]  # a rerun puts this token first again
    if opening and [*tokens[:1]] == opening:
        text = prompt_text(library, tokens[1:])
    return {"prompt": text if text.strip() else UNKNOWN_PROMPT, "chat_template": False}


def _readings(observer: Observer, text: str) -> Iterator[list[dict[str, str]]]:
    """Each way to read the text as the template around a conversation, the simplest first."""
    tokenizer = observer.tokenizer
    marks = [tokenizer.piece(token).decode(errors="replace") for token in tokenizer.special_tokens]
    for exchanges in range(MAX_EXCHANGES):
        for system in ([], ["system"]):
            roles = [*system, *["user", "assistant"] * exchanges, "user"]
            frame = _templated(observer.library, [{"role": r, "content": _PLACE} for r in roles])
            contents = _between(frame.split(_PLACE), text)
            if len(contents) != len(roles) or not contents[-1].strip():
                continue
            if not any(mark and mark in content for mark in marks for content in contents):
                yield [{"role": r, "content": c} for r, c in zip(roles, contents, strict=True)]


def _between(parts: list[str], text: str) -> list[str]:
    """What stands between the `parts` in the text. Empty if it is not made that way."""
    if len(parts) < 2 or not (text.startswith(parts[0]) and text.endswith(parts[-1])):
        return []
    contents, rest = [], text.removeprefix(parts[0]).removesuffix(parts[-1])
    for part in parts[1:-1]:
        if not part or part not in rest:
            return []
        content, _, rest = rest.partition(part)
        contents.append(content)
    return [*contents, rest]


def _templated(library: Any, messages: list[dict[str, str]]) -> str:
    try:
        return library.apply_chat_template(messages, tokenize=False, add_generation_prompt=True)
    except Exception:  # a template may refuse a system turn, or want its content in parts
        return ""
