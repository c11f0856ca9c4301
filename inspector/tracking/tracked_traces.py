"""From a watched generate() call to traces: the case behind it, and probes on the user's model."""

import dataclasses
import warnings
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, get_args

import torch

from inspector.core.tasks import Task, Watcher, caught, drive
from inspector.decoding import runs
from inspector.decoding.agreement import mask_agrees, model_agrees
from inspector.decoding.evidence import with_evidence
from inspector.decoding.local import LocalBackend, assemble
from inspector.decoding.loop import Enforcer, Writer
from inspector.diagnosis.diagnosed import Diagnosed
from inspector.engines.choosing import Masks, attempt, rules_of
from inspector.models.model import library_versions
from inspector.models.network import Pictures
from inspector.models.prompt import Prompt
from inspector.models.tokenizer import Tokenizer
from inspector.models.transformers_network import TransformersNetwork
from inspector.records.case import Case
from inspector.records.settings import ENGINES, MAX_BEAMS, MAX_TOKENS, Device, Precision
from inspector.records.trace import Attempt, Origin, Provenance, Record
from inspector.tracking.observer import Observer, Output

_NOT_PICTURES = ("inputs", "input_ids", "attention_mask", "position_ids", "eos_token_id")
MAX_EXCHANGES = 16
UNKNOWN_PROMPT = "(The prompt was not given as text.)"
_PLACE = "\ue000"  # a private character, which stands for a message's content
_RERUN_APPLIES = {"TemperatureLogitsWarper", "TopKLogitsWarper", "TopPLogitsWarper"}


def trace_of(
    output: Output, observer: Observer, model: Any, given: Case, seconds: float
) -> Diagnosed:
    tokenizer, engine = observer.tokenizer, observer.processors.engine
    masked = any(step.masked for step in output.steps)
    case = dataclasses.replace(_case_of(given, model, observer, output.prompt), mask=masked)
    provenance = Provenance(
        None,  # a loaded model does not know its revision
        model.device.type,
        _precision_of(model),
        tokenizer.size,
        library_versions(engine),
    )
    prompt = Prompt(_prompt_text(observer.library, output.prompt), output.prompt)
    trace = assemble(case, tokenizer, prompt, output.steps, output.cut, provenance)
    trace = drive(runs.validated(trace))
    # The user's stopping criteria end an answer as a stop token does, unless they cut it short.
    ended = trace.stop_reason == "stopped" and trace.valid is not False
    return dataclasses.replace(
        trace,
        origin=Origin("tracked"),
        attempts=(Attempt(engine, "compiled"),) if engine else (),
        stop_reason="stop" if ended else trace.stop_reason,
        seconds=seconds,
    )


def probed(
    traces: list[Diagnosed], tokenizer: Tokenizer, model: Any, inputs: Mapping[str, Any]
) -> list[Diagnosed]:
    """`inputs` are the call's keyword arguments. A trace that cannot be probed stays as it is."""
    network = TransformersNetwork(model)
    context_length = getattr(model.config.get_text_config(), "max_position_embeddings", None)
    pictures = _pictures(inputs)

    def one(trace: Diagnosed) -> Diagnosed:
        prompt = Prompt(trace.rendered_prompt, trace.prompt_tokens, pictures)
        writer = Writer(network, tokenizer, prompt, context_length)
        try:
            if drive(model_agrees(trace, writer)):
                return drive(_with_evidence(trace, writer))
            why = "the prompt's tokens alone do not give the scores that the call had"
        except Exception as error:  # any model may be tracked, and the user's result must survive
            why = f"{type(error).__name__}: {error}"
        warnings.warn(f"A tracked sequence was not probed: {why}.", stacklevel=2)
        return trace

    # A model that is left in training mode draws random numbers.
    devices = [] if model.device.type == "cpu" else [model.device]
    with torch.random.fork_rng(devices, device_type=model.device.type):
        return [one(trace) for trace in traces]


def _pictures(inputs: Mapping[str, Any]) -> Pictures | None:
    """Models differ in how a batch shares out its pictures, so only a lone prompt keeps them."""
    tokens = inputs.get("input_ids")
    if tokens is None or len(tokens) != 1 or inputs.get("pixel_values") is None:
        return None
    tensors = {
        name: value
        for name, value in inputs.items()
        if torch.is_tensor(value) and name not in _NOT_PICTURES
    }
    return Pictures(tensors, tokens.shape[1])


def _with_evidence(trace: Diagnosed, writer: Writer) -> Task[Diagnosed]:
    masks = yield from _same_masks(trace, writer.tokenizer)
    if masks:
        case = dataclasses.replace(trace.case, engine=masks.rules.engine)
        trace = dataclasses.replace(trace, case=case)
    backend = LocalBackend(trace.case, writer, masks, trace.provenance)
    return (yield from with_evidence(trace, backend, Watcher()))


def _same_masks(trace: Record, tokenizer: Tokenizer) -> Task[Masks | None]:
    """Whole options are scored along paths that the call never took, so they need an engine.

    Only one that gave the user's mask at every step may stand in for it.
    """
    case = trace.case
    if case.mask and (constraint := case.constraint):
        for engine in ENGINES if case.engine == "auto" else [case.engine]:
            masks = Masks(tokenizer.vocabulary, rules_of(case, constraint, engine))
            enforcer = Enforcer(tokenizer, masks, case.constrain_after)
            compiled = (yield from attempt(masks)).outcome == "compiled"
            if compiled and (yield from caught(mask_agrees(trace, enforcer))) is True:
                return masks
    return None


def _precision_of(model: Any) -> str:
    return str(model.dtype).removeprefix("torch.")


def _case_of(given: Case, model: Any, observer: Observer, prompt: Sequence[int]) -> Case:
    """`given` holds what the user told track(): the constraint, and perhaps its engine."""
    config, processors = observer.config, observer.processors
    device, precision = model.device.type, _precision_of(model)
    left_out = ", ".join(name for name in processors.others if name not in _RERUN_APPLIES)
    settings: dict[str, Any] = {
        "note": left_out and f"The tracked call also ran {left_out}. A rerun does not.",
        "engine": (given.engine == "auto" and processors.engine) or given.engine,
        "model": model.name_or_path or f"{type(model).__name__} in memory",
        "device": device if device in get_args(Device) else "auto",
        "precision": precision if precision in get_args(Precision) else "float32",
        "max_tokens": min(observer.limit, MAX_TOKENS),
    }
    if config.do_sample:
        settings["temperature"] = config.temperature or 1.0
        settings["top_k"] = config.top_k or None
        settings["top_p"] = config.top_p if config.top_p and config.top_p < 1 else None
    else:
        settings["beams"] = min(observer.beams, MAX_BEAMS)
    case = dataclasses.replace(given, **settings)
    return case.replace(**_conversation(observer, prompt))


def _prompt_text(library: Any, tokens: Sequence[int]) -> str:
    return library.decode(list(tokens), clean_up_tokenization_spaces=False)


def _conversation(observer: Observer, tokens: Sequence[int]) -> dict[str, Any]:
    """The messages that the chat template turns into these tokens, or else their plain text."""
    library = observer.library
    text = _prompt_text(library, tokens)
    for messages in _readings(observer, text) if library.chat_template else ():
        if library(_templated(library, messages), add_special_tokens=False).input_ids == [*tokens]:
            return {"messages": messages}
    opening = library("").input_ids[:1]  # a rerun puts this token first again
    if opening and [*tokens[:1]] == opening:
        text = _prompt_text(library, tokens[1:])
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
