"""The usual sets of cases to compare."""

from collections.abc import Sequence

from inspector.records.case import Case
from inspector.records.settings import ENGINES


def across_engines(case: Case) -> dict[str, Case]:
    return {engine: case.replace(engine=engine, server=None, mask=True) for engine in ENGINES}


def across_models(case: Case, models: Sequence[str]) -> dict[str, Case]:
    return {model.rpartition("/")[2] or model: case.replace(model=model) for model in models}


def across_approaches(case: Case) -> dict[str, Case]:
    plain = case.replace(mask=True, schema_in_prompt=False)
    variants = {
        "no constraint": plain.replace(mask=False),
        "schema in prompt, parse afterwards": plain.replace(mask=False, schema_in_prompt=True),
        # With its layout fixed, llguidance leaves one token allowed wherever structure goes.
        "values only": plain.replace(engine="llguidance", whitespace="spaced", key_order="default"),
        "mask": plain,
        "schema in prompt, and mask": plain.replace(schema_in_prompt=True),
    }
    return {
        name: each
        for name, each in variants.items()
        if case.schema is not None or name != "values only"
    }


def samples(case: Case, count: int) -> dict[str, Case]:
    """`count` samples with the mask and `count` without, on the same seeds."""
    sampled = case.replace(temperature=case.temperature or 1.0, beams=1)
    return {
        f"{'masked' if mask else 'unmasked'} {index}": sampled.replace(
            mask=mask, seed=((case.seed or 0) + index) % 2**64
        )
        for mask in (True, False)
        for index in range(count)
    }
