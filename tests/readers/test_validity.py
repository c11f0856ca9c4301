"""`valid` also means that Pydantic accepts the output."""

import json
import sys
import textwrap
from decimal import Decimal

import pytest
from pydantic import BaseModel, field_validator

from inspector import make_case
from inspector.core.tasks import drive
from inspector.decoding.validity import validate
from inspector.readers import live_classes
from inspector.readers.python.reader import schema_keys, validate_by_source
from tests.readers.test_pydantic_source import IMPORTS, SOURCES

PETS = """
class Cat(BaseModel):
    kind: Literal["cat"] = "cat"
    cat: dict[str, Decimal] = {}
    price: Decimal | int = 0
class Dog(BaseModel):
    kind: Literal["dog"] = "dog"
class Home(BaseModel):
    pets: list[Annotated[Cat | Dog, Field(discriminator="kind")]]
"""


class Bill(BaseModel):
    total: Decimal

    @field_validator("total")
    @classmethod
    def check_total(cls, total):
        if total == 13:
            raise ValueError("unlucky")
        if total == 14:
            raise KeyError("rate")
        if total == 15:
            sys.exit()
        return total


def judged(case, output):
    return drive(validate(case, json.dumps(output)))


def by_source(source, output):
    keys = schema_keys(source)
    return validate_by_source(keys["schema_source"], None, keys["schema"], json.dumps(output))


def paths(validation):
    return [problem.path for problem in validation.problems]


def test_source_is_asked_in_the_sandbox():
    case = make_case("Hi", schema=PETS)
    assert judged(case, {"pets": [{"kind": "dog"}]}).valid
    untagged = judged(case, {"pets": [{"kind": "dog"}, {"price": 1, "cat": 1}]})
    assert (untagged.valid, paths(untagged)) == (False, ["$.pets[1]"])
    assert untagged.problems[0].keyword == "pydantic"
    assert judged(case, {}).problems[0].keyword == "required"


@pytest.mark.parametrize(
    ("pet", "path"),
    [
        ({"price": "CHF 1,590.00"}, "$.pets[0].price"),
        ({"price": "x", "cat": {"price": 1}}, "$.pets[0].price"),
        ({"price": 1, "cat": {"price": "x"}}, "$.pets[0].cat.price"),
    ],
)
def test_a_path_has_no_union_tags(pet, path):
    assert paths(by_source(PETS, {"pets": [{"kind": "cat", **pet}]})) == [path]


def test_a_missing_key_has_its_own_path():
    assert paths(by_source(PETS, {})) == ["$.pets"]


@pytest.mark.parametrize(
    ("lines", "refused"),
    [
        ("a: Annotated[Decimal, AfterValidator(f)]", "ab"),
        ("a: Annotated[Decimal, BeforeValidator(f), Field(ge=0)]", "b"),
        ("a: Annotated[Decimal, WrapValidator(func=f)] = Field(ge=0)", "b"),
        ("a: Annotated[Decimal, PlainValidator(f), PlainSerializer(g)]", "b"),
        ("@field_validator('a')\n def f(cls, v): ...", "ab"),
        ("@field_validator('a', mode='before')\n def f(cls, v): ...", "b"),
        ("@field_validator(*NAMES, mode='wrap')\n def f(cls, v, h): ...", ""),
        ("@validator('a', pre=True)\n def f(cls, v): ...", "b"),
        ("@root_validator\n def f(cls, v): ...", "ab"),
        ("@model_validator(mode='after')\n def f(self): ...", "ab"),
        ("@model_validator(mode='before')\n def f(cls, v): ...", ""),
        ("_f = field_validator('a', mode='before')(g)", "b"),
        ("def __init__(self, **data): ...", ""),
        ("def model_post_init(self, context): ...", "ab"),
        (
            "a: Annotated[Annotated[int, Tag('i')] | Annotated[str, Tag('s')], Discriminator(f)]",
            "b",
        ),
    ],
)
def test_an_unrun_validator_is_named_and_may_have_mended_its_own_field(lines, refused):
    source = f"class M(BaseModel):\n a: Decimal\n b: Decimal\n {lines}"
    validation = by_source(source, {"a": "CHF 1", "b": "CHF 1"})
    assert sorted(paths(validation)) == [f"$.{name}" for name in refused]
    assert validation.valid == (not refused)
    assert "was not run: pasted code is never executed." in validation.unchecked[0]


def test_what_was_not_run_is_said_in_sentences():
    source = """class M(BaseModel):
        a: Annotated[EmailStr, AfterValidator(strip_name), AfterValidator(lambda text: text)]
        b: int = Field(default_factory=number, validate_default=True)"""
    validation = by_source(source, {"a": "a@b.c"})
    assert validation.valid
    assert validation.unchecked == (
        "The validators strip_name and AfterValidator(...) at line 2 were not run: pasted code is "
        "never executed.",
        "EmailStr was checked only as the JSON Schema format email.",
    )


def test_a_limit_on_a_value_that_was_never_converted_is_no_fault():
    source = "class M(BaseModel):\n a: Annotated[Decimal, BeforeValidator(f)] | None = Field(ge=0)"
    assert by_source(source, {"a": "CHF 1"}).valid


@pytest.mark.parametrize("name", SOURCES)
def test_every_source_that_is_read_can_validate(name):
    assert "did not check" not in str(by_source(IMPORTS + textwrap.dedent(SOURCES[name]), {}))


def test_a_strangers_source_is_not_run_nor_trusted(tmp_path):
    code = f"open({str(tmp_path / 'ran')!r}, 'w')"
    method = f"@field_validator('a')\n def f(cls, v): {code}"
    keys = schema_keys("class M(BaseModel):\n a: int")
    for source, said in {
        f"{code}\nclass M(BaseModel):\n a: int\n {method}": "The validator f was not run",
        f"class M(BaseModel):\n a: int = {code}": "its source cannot be read. Line 2",
        "class M(BaseModel):\n a: str": "schema_source does not give this schema",
    }.items():
        validation = judged(make_case("Hi", **keys | {"schema_source": source}), {"a": 1})
        assert validation.valid
        assert said in validation.unchecked[0]
    assert not list(tmp_path.iterdir())


def test_a_real_class_runs_its_validators():
    case = make_case("Hi", schema=Bill)
    assert (judged(case, {"total": 1}).valid, judged(case, {"total": 1}).unchecked) == (True, ())
    assert judged(case, {"total": "CHF 1,590.00"}).valid is False
    assert judged(case, {"total": 13}).problems[0].message == "Value error, unlucky"
    for total, raised in ((14, "KeyError('rate')"), (15, "SystemExit()")):
        validation = judged(case, {"total": total})
        assert validation.valid is None
        assert raised in validation.problems[0].message


def bounded(limit):
    class Bounded(BaseModel):
        n: int

        @field_validator("n")
        @classmethod
        def check(cls, n):
            assert n <= limit[0]
            return n

    return Bounded


@pytest.mark.parametrize("padding", [0, live_classes.MAX_PARTS])
def test_classes_of_one_name_are_told_apart(padding):
    low, high = (make_case("Hi", schema=bounded([limit] + [0] * padding)) for limit in (1, 9))
    assert (judged(low, {"n": 5}).valid, judged(high, {"n": 5}).valid) == (False, True)


def test_in_another_process_the_source_stands_in_or_nothing_does():
    case = make_case("Hi", schema=Bill).replace(schema_digest="of another process")
    assert judged(case, {"total": 13}).unchecked == (
        "The class Bill is not at hand in this process, so its source was read like a paste.",
        "The validator check_total was not run: pasted code is never executed.",
    )
    assert judged(case.replace(schema_source=None), {"total": 13}).unchecked == (
        "The class Bill is not at hand in this process, so Pydantic did not check the output.",
    )
