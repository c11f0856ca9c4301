"""Pasted dataclasses and TypedDicts."""

import importlib.util
import json
import sys

import pytest
from pydantic import TypeAdapter

from inspector import InspectorError, make_case
from inspector.constraints.edits import Action, Edit
from inspector.readers.fixing import fixes_of
from inspector.readers.python.reader import patched_source, validate_by_source
from inspector.readers.schema_text import read_schema
from tests.scripted import scripted

IMPORTS = """
import dataclasses, enum, pydantic
from dataclasses import KW_ONLY, InitVar, dataclass, field
from typing import Annotated, ClassVar, Literal, NotRequired, Optional, Required
from typing_extensions import ReadOnly, TypedDict
from pydantic import BaseModel, ConfigDict, Field, with_config
"""
SOURCES = [
    'class M(TypedDict):\n  "A doc."\n  _id: NotRequired[Annotated[str, Field(max_length=3)]]',
    "class B(TypedDict, total=False):\n  a: int\n  b: Required[str]\nclass M(B):\n  c: list[B]",
    "class M(TypedDict):\n  next: Optional['M']\n  kids: NotRequired[list['M']]",
    "@with_config(ConfigDict(extra='forbid'))\nclass M(TypedDict):\n  a: Literal['x', 'y']",
    "class M(TypedDict):\n  __pydantic_config__ = ConfigDict(extra='forbid')\n  a: ReadOnly[int]",
    "@dataclass\nclass M:\n  a: int\n  b: list[str] = field(default_factory=list)\n  c = 1",
    '@dataclass(frozen=True, slots=True)\nclass M:\n  "A doc."\n  a: float = 1.5\n  _b: int = 1',
    "@dataclasses.dataclass\nclass M:\n  a: int = field(default=1, metadata={'description': 'x'})",
    "@dataclass\nclass M:\n  a: InitVar[int] = 1\n  _: KW_ONLY\n  b: str\n  c: ClassVar[int] = 1",
    "@dataclass\nclass B:\n  a: int\n@dataclass\nclass M(B):\n  b: Optional['M'] = Field(None)",
    "@dataclass\nclass M:\n  b: list['B']\n@dataclass\nclass B:\n  a: int",
    "@pydantic.dataclasses.dataclass(config=ConfigDict(extra='forbid'))\n"
    'class M:\n  "A doc."\n  a: int = Field(gt=0)\n  b: Optional["M"] = None',
    "class K(enum.Enum):\n  A = 'a'\n@dataclass\nclass D:\n  up: list['M']\n  k: K = K.A\n"
    "class T(TypedDict):\n  d: D\nclass M(BaseModel):\n  t: T",
    "class M(BaseModel):\n  a: int\n@dataclass\nclass Settings:\n  port: int",
]


@pytest.mark.filterwarnings("ignore:.*ReadOnly")
@pytest.mark.parametrize("source", SOURCES)
def test_the_schema_is_that_of_the_real_class(source, tmp_path, monkeypatch):
    (tmp_path / "pasted.py").write_text(IMPORTS + source)
    spec = importlib.util.spec_from_file_location("pasted", tmp_path / "pasted.py")
    monkeypatch.setitem(sys.modules, "pasted", module := importlib.util.module_from_spec(spec))
    spec.loader.exec_module(module)
    keys = read_schema(IMPORTS + source)
    assert json.dumps(keys["schema"]) == json.dumps(TypeAdapter(module.M).json_schema())
    assert read_schema(keys["schema_source"], "M") == keys


def test_nothing_of_a_dataclass_is_run(tmp_path):
    touch = f"open({str(tmp_path / 'ran')!r}, 'w')"
    source = (
        f"@dataclass\nclass M:\n  a: int\n  b: list = field(default_factory=lambda: {touch})\n"
        f"  def __post_init__(self): {touch}"
    )
    checked = validate_by_source(source, "M", read_schema(source)["schema"], '{"a": 1}')
    assert checked.valid and "__post_init__ was not run" in checked.unchecked[0]
    with pytest.raises(InspectorError, match="Line 3"):
        read_schema(f"@dataclass\nclass M:\n  a: {touch!r}")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("head", ["class M(TypedDict):", "@dataclass\nclass M:"])
def test_a_fix_is_made_in_the_source(head):
    tokens = ('{"kg": 2', ("7", ".", "75}"), "5}")
    trace = scripted("It weighs 2.75 kg.", *tokens, schema=f"{head}\n    kg: int\n")
    fixed = fixes_of(trace)[0].apply(trace.case)
    assert fixed == make_case(trace.case.prompt, schema=f"{head}\n    kg: float\n")


@pytest.mark.parametrize(
    ("edit", "lines"),
    [
        (Edit(Action.MAKE_OPTIONAL, ("a",)), "a: NotRequired[int]"),
        (Edit(Action.ADD_KEY, ("b",), value="string"), "a: int\n  b: NotRequired[str]"),
        (Edit(Action.SET, ("a",), "maximum", 9), "a: Annotated[int, Field(le=9)]"),
    ],
)
def test_a_typed_dict_gets_no_default(edit, lines):
    head = "class M(TypedDict):\n  "
    assert patched_source(f"{head}a: int", "M", [edit]) == head + lines
