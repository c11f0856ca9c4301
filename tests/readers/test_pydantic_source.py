import json
import re
import runpy
import textwrap
import time
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from inspector.core.errors import InspectorError
from inspector.readers.python.reader import schema_from_source
from inspector.readers.python.script import MAX_CHARACTERS

IMPORTS = """\
import enum, typing, uuid
import pydantic as pd
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum, IntEnum, StrEnum, auto
from typing import *
from uuid import UUID
from annotated_types import Gt, Len, MultipleOf
from pydantic import *
from pydantic.alias_generators import to_camel
from pydantic.json_schema import SkipJsonSchema
"""
# In each, the model to read is M.
SOURCES = {
    "scalars": '''
        class M(BaseModel):
            """A parcel.

            Second paragraph.
            """
            z: str; a: int = 3; b: float = -1.5; c: bool = True; d: bytes; e: None; f: Any
            g: date = date(2024, 1, 2); h: datetime; i: time; j: timedelta = timedelta(days=1)
            k: Decimal = Decimal("1.50"); l: UUID; m: HttpUrl; n: AnyUrl; o: PositiveInt
            p: StrictStr; q: uuid.UUID = Field(default_factory=uuid.uuid4); r: object; s: UUID4
    ''',
    "containers": """
        class M(pd.BaseModel):
            a: list[int]; b: typing.List[str] = []; c: Dict[str, List[float]]; d: set[int]
            e: tuple[int, str]; f: Tuple[int, ...] = (1, 2); g: dict; h: FrozenSet[str]
            i: Optional[int] = None; j: int | str | None; k: Union[str, int]; l: Sequence[int]
            m: Mapping[str, Any] = {"a": [1]}; n: tuple[()]; o: int | SkipJsonSchema[None] = None
    """,
    "limits": r"""
        LIMIT = 2 * 5
        UNIT = "kg"
        Code = Annotated[str, StringConstraints(pattern=r"^\d+$", max_length=LIMIT), "a note"]
        class M(BaseModel):
            a: int = Field(..., ge=0, lt=10**3, description=f"In {UNIT}", examples=[1])
            b: str = pd.Field("x", alias="B", title="Bee", json_schema_extra={"k": 1})
            c: Code; d: list[Code] = Field(default_factory=lambda: [print()], max_length=3)
            e: constr(min_length=1); f: conint(gt=0); g: confloat(le=1.0)
            h: conlist(Code, min_length=1); i: Annotated[int, Gt(0), MultipleOf(5)]
            j: Annotated[list[int], Len(1, 2)]; k: condecimal(max_digits=5, decimal_places=2)
            l: Annotated[str, AfterValidator(str.strip), Field(max_length=4)]
            m: Annotated[int, BeforeValidator(int, json_schema_input_type=str)]
            n: str = Field(validation_alias=AliasChoices("en", "N"), deprecated=True)
    """,
    "enums": '''
        class Colour(str, Enum):
            """A colour."""
            RED = "red"
            GREEN = "green"
            VERT = GREEN
            def describe(self): return self.value
        class Size(enum.IntEnum):
            S = auto(); L = auto()
        @enum.unique
        class Mood(StrEnum):
            HAPPY = auto(); SAD = auto()
        LABELS = ["b", "a"]
        LABELS.append("c")
        Sign = Literal["+", "-"]
        class M(BaseModel):
            class Inner(Enum):
                ONE = 1
            a: Colour = Colour.RED; b: Size = Field(Size.L); c: list[Mood]; d: Literal["x", 1, None]
            e: Literal[Colour.RED]; f: Literal[tuple(LABELS)]; g: Literal[*LABELS]
            h: Literal[Sign, "0"]; i: str = Colour.GREEN.value; j: Inner
    ''',
    "forward references": """
        Children = list["Node"]
        class M(BaseModel):
            root: "Node"
            next: Optional["M"] = None
            kind: "Kind" = "a"
        class Node(BaseModel):
            children: Children = []
            leaf: "Leaf | None" = Field(None, description="The last")
        class Leaf(Node):
            value: conlist("Leaf", max_length=2)
        class Kind(Enum):
            A = "a"
    """,
    "inheritance and config": """
        class Base(BaseModel):
            '''Not inherited.'''
            model_config = ConfigDict(extra="forbid", alias_generator=to_camel)
            first_name: str
            age: int
        class Old(BaseModel):
            x: int
            class Config:
                extra = "allow"
                title = "Older"
                json_encoders = {datetime: lambda value: value.isoformat()}
        class Keyword(BaseModel, extra="forbid"):
            TOP: ClassVar[int] = 9
            _private: int = PrivateAttr(1)
            x: int = Field(le=TOP)
        class M(Base):
            model_config = {"json_schema_extra": {"examples": [{"age": 1}]}}
            old: Old
            age: float = 1
            keyword: Keyword
            @field_validator("age", mode="before")
            @classmethod
            def check(cls, value): return value
            @computed_field
            @property
            def adult(self) -> bool: return self.age > 17
    """,
    "discriminators": """
        class Cat(BaseModel):
            kind: Literal["M"]
        class Dog(BaseModel):
            kind: Literal["dog"]
            friend: Annotated[Union[Cat, "Dog"], Field(discriminator="kind")] | None
        Pet: TypeAlias = Annotated[Cat | Dog, Discriminator("kind")]
        class M(BaseModel):
            one: Cat | Dog = Field(discriminator="kind")
            many: list[Pet]
    """,
    "root models": """
        class Tags(RootModel[list[str]]):
            pass
        class Scores(RootModel):
            root: dict[str, int]
        class M(RootModel[list[Tags | Scores]]):
            '''All of them.'''
    """,
    "attribute docstrings": """
        class Base(BaseModel):
            model_config = ConfigDict(use_attribute_docstrings=True)
        class M(Base):
            a: int
            '''The first.'''
            b: Annotated[int, Field(description="Wins")]
            '''Loses.'''
    """,
    "unrelated code": """
        class Helper:
            name: str = "x"
        class M(BaseModel):
            a: int
        def main():
            client = OpenAI()
            print(client.responses.parse(text_format=M, input=open("x").read()))
        if __name__ == "__main__":
            main()
    """,
}
PERSON = "class Person(BaseModel):\n    name: str\n    age: int = Field(ge=0)\n"


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("future", ["", "from __future__ import annotations\n"])
@pytest.mark.parametrize("name", SOURCES)
def test_gives_pydantics_own_schema(name, future, tmp_path):
    body = textwrap.dedent(SOURCES[name])
    report = "\nSCHEMA = M.model_json_schema()\n"
    (path := tmp_path / "models.py").write_text(future + IMPORTS + body + report)
    expected = json.dumps(runpy.run_path(str(path))["SCHEMA"])
    assert json.dumps(schema_from_source(future + IMPORTS + body)) == expected
    if not re.search(r"\bpd\.", body):
        assert json.dumps(schema_from_source(body)) == expected  # pasted without its imports


@pytest.mark.parametrize(
    "paste",
    [
        textwrap.indent(PERSON, "    "),
        "\ufeff" + PERSON.replace("\n", "\r\n"),
        PERSON.replace("    ", "\xa0" * 4),
        f"Here it is:\n\n```python\n{PERSON}```\nIt's short.",
        f"{PERSON}```",
        textwrap.indent(PERSON, "  ") + '  PROMPT = """\nHi\n"""',
        f"!pip install pydantic\n{PERSON}",
        f'{PERSON}PROMPT = """Answer as\n```json\n{{}}\n```\n"""',
    ],
)
def test_reads_what_people_paste(paste):
    assert schema_from_source(paste) == schema_from_source(PERSON)


def test_email_needs_no_validator_package():
    schema = schema_from_source("class M(BaseModel):\n a: EmailStr = Field(max_length=9)")
    assert schema["properties"]["a"] == {
        "format": "email",
        "maxLength": 9,
        "title": "A",
        "type": "string",
    }


def test_an_earlier_paste_does_not_decide_the_order():
    for values in (["a", "b"], ["b", "a"]):
        schema = schema_from_source(f"class M(BaseModel):\n a: List[Literal[*{values}]]")
        assert schema["properties"]["a"]["items"]["enum"] == values


def test_a_class_can_be_named():
    source = PERSON + "class Team(BaseModel):\n    people: list[Person]\n"
    assert schema_from_source(source)["title"] == "Team"
    assert schema_from_source(source, "Person")["title"] == "Person"
    with pytest.raises(InspectorError, match=r"no class named Tea\. Its classes: Person, Team"):
        schema_from_source(source, "Tea")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("a: Address", "Line 3: The type Address is not defined"),
        ("a: list[Tag]", "Line 3: The type Tag is not defined"),
        ("a: int = Field(le=LIMIT)", "Line 3: LIMIT is not defined"),
        ("a: datetime = datetime.now()", r"Line 3: datetime.now\(...\) cannot be read"),
        ("a = 3", "Line 3: The field a has no type"),
        ("if DEBUG: a: int", "Line 3: This statement"),
        ("a: int = ", "Not valid Python at line 3"),
        ("a: str = Field(regex='x')", "Line 3: `regex` is removed"),
        ("a: int | str = Field(discriminator='k')", "Line 1: "),
        ("def __get_pydantic_json_schema__(cls): ...", "Line 3: __get_pydantic_json_schema__"),
        ("@field_validator('ok', mode='plain')\n def f(v): ...", "Line 4: f changes the schema"),
        ("a: A\nA = list[A]", "A is defined by itself"),
        ("pass\nM.model_fields['ok'].title = 'x'", "Line 4: This changes M"),
        ("pass\nif x:\n N = 1\nclass O(M):\n a: int = N", "Line 7: N is set at line 5"),
        ("pass\nfrom app import Base\nclass O(Base):\n a: M", "Line 5: The base class Base"),
        ("pass\nfrom pydantic.v1 import BaseModel", "pydantic.v1"),
    ],
)
def test_names_the_line_that_cannot_be_read(line, message):
    with pytest.raises(InspectorError, match=message):
        schema_from_source(f"class M(BaseModel):\n ok: int\n {line}")


@pytest.mark.parametrize(
    "line",
    [
        "a: CODE",
        "a: QUOTED",
        "a: List[QUOTED]",
        "a: list[TEXT]",
        "a: Annotated[TEXT, 1]",
        "a: conlist(TEXT)",
        "a: RootModel[TEXT]",
        "a: ForwardRef(TEXT)",
        "a: list[(*[TEXT],)]",
        "a: int = CODE",
        "a: int = eval(TEXT)",
        "a: int = Field(default_factory=lambda: CODE, validate_default=True)",
        "__annotations__ = {'a': TEXT}",
        "__pydantic_extra__: TEXT",
    ],
)
def test_nothing_is_run(line, tmp_path):
    code = f"open({str(tmp_path / 'ran')!r}, 'w')"
    line = line.replace("CODE", code).replace("QUOTED", repr(code))
    with suppress(InspectorError):
        schema_from_source(f"{code}\nTEXT = {code!r}\nclass M(BaseModel):\n {line}")
    assert not list(tmp_path.iterdir())


def doubling(first, template, count=60):
    lines = [template.format(new=f"A{n + 1}", old=f"A{n}") for n in range(count)]
    return "\n".join([first, *lines, ""])


@pytest.mark.parametrize(
    "source",
    [
        doubling("A0 = int", "{new} = tuple[{old}, {old}]") + "class M(BaseModel):\n a: A60",
        doubling("A0 = 'x'", "{new} = {old} + {old}") + "class M(BaseModel):\n a: str = A60",
        doubling("A0 = []", "{new} = [{old}, {old}]") + "class M(BaseModel):\n a: list = A60",
        doubling("class A0(BaseModel): a: int", "class {new}({old}): a: {old}", 2000),
        "class M(BaseModel):\n a: int = 9**9**9",
        "class M(BaseModel):\n a: str = 'x' * 10**12",
        "class M(BaseModel):\n a: list = [0] * 10**12",
        "class M(BaseModel):\n a: str = f'{1:999999999999}'",
        "class M(BaseModel):\n a: int = " + "9" * 5000,
        "class M(BaseModel):\n a: " + "list[" * 1000 + "int" + "]" * 1000,
        "class M(BaseModel):\n a: " + "int | " * 20_000 + "int",
        "class M(BaseModel):\n a: int = " + "-" * 20_000 + "1",
        "#" * (MAX_CHARACTERS + 1),
    ],
    ids=lambda source: source[:30],
)
def test_blow_ups_end_quickly(source):
    began = time.process_time()
    with pytest.raises(InspectorError):
        schema_from_source(source)
    assert time.process_time() - began < 5


def test_models_that_repeat_each_other_stay_small():
    source = doubling(
        "class A0(BaseModel): a: int", "class {new}(BaseModel): a: {old}; b: {old}", 25
    )
    assert len(schema_from_source(source)["$defs"]) == 25


@settings(derandomize=True, max_examples=120, deadline=None, database=None)
@given(st.sampled_from(list(SOURCES.values())), st.randoms(use_true_random=True))
def test_damaged_source_gives_a_schema_or_a_message(source, random):
    words = re.findall(r'"[^"\n]*"|\w+|\W', source)
    names = [place for place, word in enumerate(words) if re.match(r'\w|".', word)]
    for place in random.sample(names, 2):
        words[place] = random.choice([words[random.choice(names)], "None", "[]", "1e999", "''"])
    with suppress(InspectorError):
        json.dumps(schema_from_source("".join(words)))
