"""Schema edits as changes to Pydantic source."""

import runpy
import textwrap

import pytest

from inspector.constraints.edits import Action, Edit
from inspector.constraints.lookup import Lookup
from inspector.readers.python.reader import patched_source, schema_from_source
from tests.readers.test_pydantic_source import IMPORTS, SOURCES


def edit(action, value=None, keyword="", path=("a",)):
    return Edit(Action[action], path, keyword, value)


NUMBER, TEXT, NULL = edit("RETYPE", "number"), edit("RETYPE", "string"), edit("ALLOW_NULL")
LONGER, OPTIONAL = edit("SET", 9, "maxLength"), edit("MAKE_OPTIONAL")


def drop(keyword):
    return edit("DROP", keyword=keyword)


def model(lines):
    return f"class M(BaseModel):\n{textwrap.indent(lines, '    ')}  # é\n"


@pytest.mark.parametrize(
    ("before", "change", "after"),
    [
        ("a: int = Field(1, ge=0)", NUMBER, "a: float = Field(1, ge=0)"),
        ("a: int | str", NUMBER, "a: float | str"),
        ("a: 'int | None'", NUMBER, "a: 'float | None'"),
        ("a: conint(gt=0)", NUMBER, "a: confloat(gt=0)"),
        ("a: PositiveInt", NUMBER, "a: PositiveFloat"),
        ("é: int = Field(alias='a')", NUMBER, "é: float = Field(alias='a')"),
        ("a: tuple[int, int]", edit("RETYPE", "number", path=("a", 1)), "a: tuple[int, float]"),
        ("a: dict[str, int]", edit("RETYPE", "number", path=("a", "k")), "a: dict[str, float]"),
        ("a: Optional[int] = None", TEXT, "a: Optional[str] = None"),
        ("a: int = Field(ge=0, title='T', le=9, lt=8)", TEXT, "a: str = Field(title='T')"),
        ("a: Annotated[int, Field(ge=0)]", TEXT, "a: str"),
        ("a: Union[int, bool]", TEXT, "a: Union[int, bool, str]"),
        ("a: int = 3", TEXT, None),
        (
            "a: list[int] = Field(min_length=1)",
            edit("RETYPE", "boolean", path=("a", 0)),
            "a: list[bool] = Field(min_length=1)",
        ),
        ("a: int", NULL, "a: int | None"),
        ("a: List[int]", NULL, "a: Optional[List[int]]"),
        ("a: list['int']", edit("ALLOW_NULL", path=("a", 0)), "a: list['int | None']"),
        ("a: int | None", NULL, None),
        ("a: Literal['x']", edit("ADD_OPTION", "y"), "a: Literal['x', 'y']"),
        (
            'a: Literal[\n    "x",  # one\n]',
            edit("ADD_OPTION", "y"),
            'a: Literal[\n    "x",  # one\n    "y",\n]',
        ),
        ("a: Literal[\n    1\n]", edit("ADD_OPTION", 2), "a: Literal[\n    1,\n    2\n]"),
        ("a: str = Field(max_length=3)", LONGER, "a: str = Field(max_length=9)"),
        ("a: constr(min_length=1)", LONGER, "a: constr(min_length=1, max_length=9)"),
        ("a: Annotated[str, MaxLen(3)]", LONGER, "a: Annotated[str, MaxLen(9)]"),
        ("a: str", LONGER, "a: str = Field(max_length=9)"),
        ("a: str = Field()", LONGER, "a: str = Field(max_length=9)"),
        ("a: str | None = None", LONGER, "a: str | None = Field(default=None, max_length=9)"),
        ("a: str", edit("SET", r"\d+", "pattern"), r'a: str = Field(pattern=r"\d+")'),
        (
            "a: list[str]",
            edit("SET", 9, "maxLength", ("a", 0)),
            "a: list[Annotated[str, Field(max_length=9)]]",
        ),
        ("a: int = Field(..., ge=0)", drop("minimum"), "a: int"),
        ("a: int = Field(ge=0, le=9)", drop("minimum"), "a: int = Field(le=9)"),
        (
            "a: int = Field(\n    ge=0,\n    le=9,\n)",
            drop("minimum"),
            "a: int = Field(\n    le=9,\n)",
        ),
        ("a: constr(pattern='x')", drop("pattern"), "a: str"),
        ("a: Annotated[int, Ge(0), Le(9)]", drop("maximum"), "a: Annotated[int, Ge(0)]"),
        ("a: PositiveInt", drop("exclusiveMinimum"), "a: int"),
        ("a: date | None = None", drop("format"), "a: str | None = None"),
        ("a: HttpUrl", drop("format"), "a: str"),
        ("a: date = date(2024, 1, 2)", drop("format"), None),
        ("a: int", OPTIONAL, "a: int | None = None"),
        ("a: 'int'", OPTIONAL, "a: Optional['int'] = None"),
        ("a: Optional[int] = Field(..., ge=0)", OPTIONAL, "a: Optional[int] = Field(None, ge=0)"),
        ("a: int | None = Field(ge=0)", OPTIONAL, "a: int | None = Field(ge=0, default=None)"),
        (
            "a: int = 1\nb: int = Field(2, ge=0)\nc: list = Field(default_factory=list)",
            edit("REQUIRE_ALL", path=()),
            "a: int\nb: int = Field(ge=0)\nc: list",
        ),
        (
            "model_config = ConfigDict(extra='forbid')",
            edit("OPEN_OBJECT", path=()),
            "model_config = ConfigDict(extra='allow')",
        ),
    ],
)
def test_one_line_changes(before, change, after):
    assert patched_source(model(before), "M", [change]) == (after and model(after))


SHOP = '''\
from enum import Enum
from typing import Annotated, List

from pydantic import BaseModel, Field

LIMIT = 3
Code = Annotated[str, Field(max_length=2)]
Grams = int


class Size(str, Enum):
    SMALL = "small"  # letters


class Unit(str, Enum):
    KG = "kg"


class Place(BaseModel):
    floor: int


class Item(BaseModel):
    """One line."""

    size: Size
    # As printed.
    name: str = Field(max_length=LIMIT)
    """Its name."""


class Order(BaseModel):
    items: List[Item]
    sender: Code
    receiver: Code
    grams: Grams
    net: Unit
    gross: Unit
    origin: Place
    goal: Place'''
NAME = '    # As printed.\n    name: str = Field(max_length=LIMIT)\n    """Its name."""\n'


@pytest.mark.parametrize(
    ("change", "replacements"),
    [
        (
            edit("ADD_OPTION", "x large", path=("items", 0, "size")),
            {"# letters\n": '# letters\n    X_LARGE = "x large"\n'},
        ),
        (edit("SET", 9, "maxLength", ("items", 0, "name")), {"LIMIT = 3": "LIMIT = 9"}),
        (edit("RETYPE", "number", path=("grams",)), {"Grams = int": "Grams = float"}),
        (
            edit("SET", 9, "maxLength", ("sender",)),
            {"sender: Code": "sender: Annotated[Code, Field(max_length=9)]"},
        ),
        (edit("DROP", keyword="maxLength", path=("sender",)), {"sender: Code": "sender: str"}),
        (
            edit("ALLOW_NULL", path=("net",)),
            {"net: Unit": "net: Optional[Unit]", "Annotated, List": "Annotated, List, Optional"},
        ),
        (
            edit("MOVE_FIRST", path=("items", 0, "name")),
            {NAME: "", "    size: Size\n": f"{NAME}    size: Size\n"},
        ),
        (
            edit("MOVE_FIRST", path=("goal",)),
            {"\n    goal: Place": "", "    items:": "    goal: Place\n    items:"},
        ),
        (
            edit("ADD_KEY", "string", path=("items", 0, "colour")),
            {NAME: f"{NAME}    colour: Optional[str] = None\n", ", List\n": ", List, Optional\n"},
        ),
        (
            edit("ADD_KEY", path=("from",)),
            {
                "goal: Place": 'goal: Place\n    from_: Any = Field(default=None, alias="from")',
                "Annotated, List": "Annotated, Any, List",
            },
        ),
        (edit("ADD_OPTION", "lb", path=("net",)), None),
        (edit("RETYPE", "number", path=("goal", "floor")), None),
    ],
)
def test_a_file_changes_in_its_own_style_or_not_at_all(change, replacements, tmp_path):
    patched, expected = patched_source(SHOP, "Order", [change]), SHOP
    if replacements is None:
        assert patched is None
        return
    for old, new in replacements.items():
        expected = expected.replace(old, new)
    assert patched == expected
    (tmp_path / "shop.py").write_text(patched)
    real = runpy.run_path(str(tmp_path / "shop.py"))["Order"]
    assert real.model_json_schema() == schema_from_source(patched)


@pytest.mark.parametrize(
    ("before", "after", "field"),
    [
        ("import pydantic as pd", "import pydantic as pd", "pd.Field"),
        ("from pydantic import *", "from pydantic import *", "Field"),
        ("from pydantic import Field as F", "from pydantic import Field as F", "F"),
        ("import os", "from pydantic import Field\nimport os", "Field"),
    ],
)
def test_imports(before, after, field):
    patched = patched_source(f"{before}\n{model('a: str')}", None, [LONGER])
    assert patched == f"{after}\n{model(f'a: str = {field}(max_length=9)')}"


def test_edits_add_up_and_follow_the_branch_that_was_taken():
    source = "".join(
        f"class {name}(BaseModel):\n    kind: Literal['{name}']\n    n: int\n" for name in "AB"
    )
    source += model("a: A | B")
    edits = [edit("RETYPE", "number", path=("a", "n")), edit("ALLOW_NULL", path=("a", "n"))]
    patched = patched_source(source, "M", edits, {("a", "kind"): "B", ("a", "n"): 1})
    assert patched == source.replace("'B']\n    n: int", "'B']\n    n: float | None")
    assert patched_source("class M(", "M", edits) is None


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", SOURCES)
def test_any_patch_is_source_that_python_runs(name, tmp_path):
    source = IMPORTS + textwrap.dedent(SOURCES[name])
    actions = [("RETYPE", "string"), ("ALLOW_NULL",), ("ADD_OPTION", "z"), ("MAKE_OPTIONAL",)]
    for key in Lookup(schema_from_source(source)).keys_beside(("",))[:4]:
        for action in actions:
            patched = patched_source(source, "M", [edit(*action, path=(key,))])
            if patched:
                (tmp_path / "models.py").write_text(f"{patched}\nSCHEMA = M.model_json_schema()")
                real = runpy.run_path(str(tmp_path / "models.py"))["SCHEMA"]
                assert real == schema_from_source(patched, "M")
