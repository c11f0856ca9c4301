"""The flags that make a case: one for each argument of `inspector.run`."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

_option = click.option
_OPTIONS = [
    _option("--prompt", help="The user's message."),
    _option("--system", help="The system prompt."),
    _option("--prefill", help="The start of the answer."),
    _option("--image", "images", multiple=True, metavar="FILE", help="A picture; may be repeated."),
    _option("--split-images/--no-split-images", default=None, help="Unsplit pictures are quicker."),
    _option("--schema", metavar="FILE", help="JSON, YAML, or Pydantic source (models.py:Name)."),
    _option("--regex", help="A pattern for the whole answer."),
    _option(
        "--choices", "--choice", multiple=True, metavar="A,B", help="Comma-separated, or repeated."
    ),
    _option("--grammar", metavar="FILE", help="A Lark or GBNF grammar."),
    _option("--any-json", is_flag=True, default=None, help="Any JSON object."),
    _option("--schema-in-prompt/--no-schema-in-prompt", default=None, help="Show it to the model."),
    _option("--constrain-after", metavar="TEXT", help="Start the mask after this, as in </think>."),
    _option("--mask/--no-mask", default=None, help="Without the mask, only validate."),
    _option("--engine", help="auto, outlines, xgrammar, llguidance or lm-format-enforcer."),
    _option("--server", help="Use the engine of vllm, sglang, tgi, openai, llama.cpp or ollama."),
    _option("--whitespace", help="default, compact, spaced or flexible."),
    _option("--key-order", help="default, schema or any."),
    _option("--model", help="A Hub name or a folder."),
    _option("--device", help="auto, cpu, cuda or mps."),
    _option("--precision", help="float32, bfloat16 or float16."),
    _option("--chat-template/--no-chat-template", default=None, help="On unless turned off."),
    _option("--max-tokens", type=int, help="512 unless given."),
    _option("--temperature", type=float, help="0, which is greedy, unless given."),
    _option("--top-k", type=int),
    _option("--top-p", type=float),
    _option("--seed", type=int, help="Drawn and recorded, unless given."),
    _option("--beams", type=int, help="Beam search with this many beams."),
]


def case_options(function: Callable[..., Any]) -> Callable[..., Any]:
    for option in reversed(_OPTIONS):
        function = option(function)
    return function


def given(flags: dict[str, Any]) -> dict[str, Any]:
    """The flags that were given, as arguments of `inspector.make_case`."""
    from inspector import files

    options = {name: value for name, value in flags.items() if value not in (None, ())}
    if len(choices := options.get("choices", ())) == 1:
        options["choices"] = [choice.strip() for choice in choices[0].split(",")]
    if "schema" in options and not options["schema"].lstrip().startswith("{"):
        options["schema"] = Path(options["schema"])
    if "grammar" in options:
        options["grammar"] = files.read_text(options["grammar"])
    return options
