"""A case's messages and pictures, as the tokens that the model reads."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from inspector.core.errors import InspectorError
from inspector.core.pictures import open_picture
from inspector.models.description import Description
from inspector.models.network import Pictures
from inspector.records.case import Case
from inspector.records.settings import VISION_MODEL


@dataclass(frozen=True)
class Prompt:
    text: str
    tokens: tuple[int, ...]
    pictures: Pictures | None = None


def render(model: Description, case: Case) -> Prompt:
    if case.images and not model.sees:
        raise InspectorError(f"{model.name} cannot see pictures. Use {VISION_MODEL}, which can.")
    writer = model.processor if case.images else model.template_writer
    templated = case.chat_template and bool(writer.chat_template)
    if templated:
        text = _apply_template(writer, case, in_parts=model.sees)
    else:
        marks = getattr(writer, "image_token", "") * len(case.images)
        text = marks + "\n\n".join(message.content for message in case.messages)
    # A template writes its own opening token, and a second one changes what the model says.
    if case.images:
        prompt = _with_pictures(writer, text, case.images, case.split_images, not templated)
    else:
        encoded = model.library(text, add_special_tokens=not templated, verbose=False)
        prompt = Prompt(text, tuple(encoded["input_ids"]))
        if model.sees and getattr(model.config, "image_token_id", None) in prompt.tokens:
            raise InspectorError("The prompt has a place for a picture, and no picture. Attach it.")
    if model.context_length and len(prompt.tokens) >= model.context_length:
        raise InspectorError(
            f"The prompt has {len(prompt.tokens):,} tokens, and {model.name} reads at most "
            f"{model.context_length:,}, its answer included. Shorten the prompt."
        )
    if not prompt.tokens or (max(prompt.tokens) >= model.tokenizer.size and not model.sees):
        raise InspectorError(f"{model.name} has no tokens for this prompt.")
    return prompt


def _apply_template(writer: Any, case: Case, in_parts: bool) -> str:
    from jinja2 import TemplateError

    messages: list[dict[str, Any]] = [
        {
            "role": m.role,
            "content": [{"type": "text", "text": m.content}] if in_parts else m.content,
        }
        for m in case.messages
    ]
    if case.images:
        messages[-1]["content"][:0] = [{"type": "image"} for _ in case.images]
    try:
        return writer.apply_chat_template(messages, tokenize=False, add_generation_prompt=True)
    except TemplateError as error:
        raise InspectorError(
            f"The model's chat template refuses these messages: {error}"
        ) from error


@lru_cache(maxsize=2)  # the same object again lets a rerun find the network's cache
def _with_pictures(
    processor: Any, text: str, images: tuple[str, ...], split: bool, add_special_tokens: bool
) -> Prompt:
    options = {}
    if hasattr(processor.image_processor, "do_image_splitting") and not split:
        options["do_image_splitting"] = False
    try:
        tensors = processor(
            text=text,
            images=[open_picture(image) for image in images],
            return_tensors="pt",
            add_special_tokens=add_special_tokens,
            **options,
        )
    except ValueError as error:
        raise InspectorError(f"The model cannot take these pictures: {error}") from error
    tokens = tuple(tensors.pop("input_ids")[0].tolist())
    tensors.pop("attention_mask", None)
    return Prompt(text, tokens, Pictures(dict(tensors), len(tokens)))
