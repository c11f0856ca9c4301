"""From the outputs of a watched generate() call to traces, probed with the user's own model."""

import dataclasses
import warnings
from collections.abc import Mapping
from typing import Any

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
from inspector.records.settings import ENGINES
from inspector.records.trace import Attempt, Origin, Provenance, Record
from inspector.tracking.observer import Observer, Output
from inspector.tracking.tracked_case import case_of, precision_of, prompt_text

_NOT_PICTURES = ("inputs", "input_ids", "attention_mask", "position_ids", "eos_token_id")


def trace_of(
    output: Output, observer: Observer, model: Any, given: Case, seconds: float
) -> Diagnosed:
    tokenizer, engine = observer.tokenizer, observer.processors.engine
    masked = any(step.masked for step in output.steps)
    case = dataclasses.replace(case_of(given, model, observer, output.prompt), mask=masked)
    provenance = Provenance(
        None,  # a loaded model does not know its revision
        model.device.type,
        precision_of(model),
        tokenizer.size,
        library_versions(engine),
    )
    prompt = Prompt(prompt_text(observer.library, output.prompt), output.prompt)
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
    on_cpu, kind = model.device.type == "cpu", model.device.type
    with torch.random.fork_rng([] if on_cpu else [model.device], device_type=kind):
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
