"""The usual sets of cases to compare."""

import secrets
from collections import Counter
from collections.abc import Mapping, Sequence

from inspector.records.case import Case
from inspector.records.settings import ENGINES

VALUES_ONLY = "values only"


def on_one_seed(cases: Mapping[str, Case]) -> dict[str, Case]:
    """Left to themselves, sampled cases would each draw a seed, and differ by chance alone."""
    seed = secrets.randbelow(2**31)
    return {
        name: case.replace(seed=seed) if case.temperature and case.seed is None else case
        for name, case in cases.items()
    }


def across_engines(case: Case) -> dict[str, Case]:
    return {engine: case.replace(engine=engine, server=None, mask=True) for engine in ENGINES}


def across_models(case: Case, models: Sequence[str]) -> dict[str, Case]:
    """Each by its short name, unless two share that."""
    names = {model: model.rpartition("/")[2] or model for model in models}
    uses = Counter(names.values())
    return {
        name if uses[name] == 1 else model: case.replace(model=model)
        for model, name in names.items()
    }


def across_approaches(case: Case) -> dict[str, Case]:
    plain = case.replace(mask=True, schema_in_prompt=False)
    variants = {
        "no constraint": plain.replace(mask=False),
        "schema in prompt, parse afterwards": plain.replace(mask=False, schema_in_prompt=True),
        # With its layout fixed, llguidance leaves one token allowed wherever structure goes.
        VALUES_ONLY: plain.replace(engine="llguidance", whitespace="spaced", key_order="default"),
        "mask": plain,
        "schema in prompt, and mask": plain.replace(schema_in_prompt=True),
    }
    return {
        name: each
        for name, each in variants.items()
        if case.schema is not None or name != VALUES_ONLY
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
