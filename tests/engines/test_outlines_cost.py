import json

import pytest
from outlines_core.json_schema import build_regex_from_schema

from inspector.core.home import SAMPLES
from inspector.engines.choosing import OUTLINES_SECONDS
from inspector.engines.outlines_cost import is_affordable

SMOL = 49_152


def suits(schema, tokens=SMOL):
    return is_affordable(build_regex_from_schema(json.dumps(schema)), tokens, OUTLINES_SECONDS)


def text(**keywords):
    return {"type": "string", **keywords}


@pytest.mark.parametrize(
    "schema",
    [
        text(maxLength=1000),
        text(maxLength=2**31),
        {"type": "array", "maxItems": 20, "items": text(maxLength=100)},
        {"properties": {f"key_{number}": text() for number in range(200)}},
        {"properties": {"a": text(pattern="^.{1,200}$"), "b": text()}, "required": ["a", "b"]},
    ],
)
def test_heavy_schemas(schema):
    assert not suits(schema)


def test_the_vocabulary_counts():
    schema = {"properties": {"a": text(maxLength=500)}}
    assert suits(schema)
    assert not suits(schema, tokens=150_000)


def test_the_samples_stay_with_outlines():
    schemas = [json.loads(path.read_text()) for path in SAMPLES.glob("*.json")]
    assert schemas and all(suits(schema, tokens=260_000) for schema in schemas)
