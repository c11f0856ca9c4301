"""The flags that make a case: one for each argument of `inspector.run`."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import click

from inspector.records.case import OFFERS, value_type
from inspector.records.settings import Offer

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]
# How a flag differs from what its key's type implies.
_SPELLINGS = {"images": ["--image", "images"], "choices": ["--choices", "--choice"]}
_VALUE_NAMES = {"images": "FILE", "schema": "FILE", "grammar": "FILE", "choices": "A,B"}
_REPEATED = ("images", "choices")


def together(options: Sequence[Decorator]) -> Decorator:
    def add(function: Callable[..., Any]) -> Callable[..., Any]:
        for option in reversed(options):
            function = option(function)
        return function

    return add


def _flag(key: str, offer: Offer) -> Decorator:
    name = key.replace("_", "-")
    if value_type(key) is bool:
        return click.option(f"--{name}/--no-{name}", default=None, help=offer.help)
    listed = f" One of {', '.join(offer.options)}." if offer.options else ""
    return click.option(
        *_SPELLINGS.get(key, [f"--{name}"]),
        type=value_type(key),
        multiple=key in _REPEATED,
        metavar=_VALUE_NAMES.get(key),
        help=offer.help + listed,
    )


case_options = together(
    [
        *(_flag(key, offer) for key, offer in OFFERS.items()),
        click.option("--any-json", is_flag=True, default=None, help="Any JSON object."),
    ]
)


def given(flags: dict[str, Any]) -> dict[str, Any]:
    """The flags that were given, as arguments of `inspector.make_case`."""
    options = {name: value for name, value in flags.items() if value not in (None, ())}
    if len(choices := options.get("choices", ())) == 1:
        options["choices"] = [choice.strip() for choice in choices[0].split(",")]
    if "schema" in options and not options["schema"].lstrip().startswith("{"):
        options["schema"] = Path(options["schema"])
    return options
