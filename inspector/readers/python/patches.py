"""Changes to Pydantic source that may make a schema edit, the smallest first.

None is known to be right: the reader reads each back, and keeps the first that does just that edit.
"""

import ast
import keyword
import re
from collections.abc import Iterator
from typing import Any

from pydantic import BaseModel
from pydantic.alias_generators import to_snake

from inspector.constraints.edits import Action, Edit, keywords_for, type_of
from inspector.constraints.lookup import Lookup
from inspector.readers.python.context import Context
from inspector.readers.python.script import Change, Script, end, quoted_annotation, start
from inspector.readers.python.spelling import (
    appended,
    arguments_of,
    imported,
    item_added,
    items_of,
    items_removed,
    last_name,
    line_before,
    literal,
    prefers_typing,
    replaced,
    union_with,
)

Patches = Iterator[list[Change]]
_PYTHON_TYPES = {
    "string": "str",
    "integer": "int",
    "number": "float",
    "boolean": "bool",
    "array": "list",
    "object": "dict",
    "null": "None",
}
_ARGUMENTS = {
    "maxLength": "max_length",
    "maxItems": "max_length",
    "minLength": "min_length",
    "minItems": "min_length",
    "pattern": "pattern",
    "multipleOf": "multiple_of",
    "minimum": "ge",
    "maximum": "le",
    "exclusiveMinimum": "gt",
    "exclusiveMaximum": "lt",
}
_OLD_ARGUMENTS = {"max_items": "max_length", "min_items": "min_length"}
# annotated_types, whose limit is the one argument.
_MARKERS = {
    "MaxLen": "max_length",
    "MinLen": "min_length",
    "MultipleOf": "multiple_of",
    "Ge": "ge",
    "Le": "le",
    "Gt": "gt",
    "Lt": "lt",
}
_CONSTRAINED = {"constr": "str", "conint": "int", "confloat": "float"}
_TAKING_LIMITS = {"Field", "StringConstraints", "conlist", "conset", "condecimal", *_CONSTRAINED}


def meanings(edit: Edit) -> list[list[Edit]]:
    """The edits that a change to the source may amount to."""
    if edit.action in (Action.MAKE_OPTIONAL, Action.ADD_KEY):  # its default is None
        return [[edit], [edit, Edit(Action.ALLOW_NULL, edit.path)]]
    if edit.action == Action.DROP and edit.keyword == "format":  # a URL brings its lengths
        lengths = [Edit(Action.DROP, edit.path, name) for name in ("minLength", "maxLength")]
        return [[edit], [edit, *lengths]]
    return [[edit]]


def candidates(context: Context, edit: Edit, lookup: Lookup) -> Iterator[str]:
    """`context` has read the model whose schema `lookup` has."""
    script = context.script
    place = edit.path if edit.object_path is None else (*edit.object_path, "")
    titles = [part.get("title") for part in lookup.holders(place)]
    models = [node for node in context.classes.built if not context.is_enum(node)]
    models.sort(key=lambda node: node.name not in titles)
    if edit.action in (Action.ADD_KEY, Action.REQUIRE_ALL, Action.OPEN_OBJECT):
        for model in models:
            yield from map(script.changed, _of_class(script, model, edit))
        return
    # The path may end in indices and a map's keys, and a root model's field has no key.
    keys = [key for key in reversed(edit.path) if isinstance(key, str)]
    for key in dict.fromkeys([*keys, "root"]):
        for model in models:
            for field in _fields_of(model):
                if key in _keys_of(context.classes.built[model], field):
                    yield from _of_field(script, model, field, edit)


def _fields_of(model: ast.ClassDef) -> list[ast.AnnAssign]:
    return [
        line
        for line in model.body
        if isinstance(line, ast.AnnAssign) and "ClassVar" not in ast.dump(line.annotation)
        if last_name(line.target) != "model_config" and not last_name(line.target).startswith("_")
    ]


def _keys_of(model: Any, field: ast.AnnAssign) -> list[Any]:
    name = last_name(field.target)
    fields = getattr(model, "__pydantic_fields__", {})
    alias = getattr(fields.get(name), "validation_alias", None)
    return [name, *getattr(alias, "choices", [alias])]


# Edits to an object


def _of_class(script: Script, model: ast.ClassDef, edit: Edit) -> Patches:
    fields = _fields_of(model)
    if edit.action == Action.REQUIRE_ALL:
        yield [change for field in fields for change in _default_removed(script, field)]
    elif edit.action == Action.OPEN_OBJECT:
        for node in ast.walk(model):
            if isinstance(node, ast.Constant) and node.value == "forbid":
                yield [replaced(script, node, literal(script, "allow", node))]
    else:
        yield from _field_added(script, model, str(edit.path[-1]), edit.value)


def _field_added(script: Script, model: ast.ClassDef, key: str, kind: str | None) -> Patches:
    last = (_fields_of(model) or model.body)[-1]
    lines = _lines_with_docstring(script, model, last)
    if lines is None:
        return
    if _is_typed_dict(script, model):
        if kind is not None and key.isidentifier():
            wrapper, imports = imported(script, "typing", "NotRequired")
            line = f"{script.indent_of(last)}{key}: {wrapper}[{_PYTHON_TYPES[kind]}]"
            yield [*imports, line_before(script, lines.stop, line)]
        return
    if kind is None:
        annotation, imports = imported(script, "typing", "Any")
    elif prefers_typing(script):
        optional, imports = imported(script, "typing", "Optional")
        annotation = f"{optional}[{_PYTHON_TYPES[kind]}]"
    else:
        annotation, imports = f"{_PYTHON_TYPES[kind]} | None", []

    def added(name: str, default: str) -> Change:
        line = f"{script.indent_of(last)}{name}: {annotation} = {default}"
        return line_before(script, lines.stop, line)

    snake = re.sub(r"\W+", "_", to_snake(key)).strip("_")
    if not _can_name_a_field(script, snake):
        snake = f"{snake}_" if snake.isidentifier() else f"field_{snake}"
    for name in dict.fromkeys([snake, key]):  # an alias generator may make the key of the first
        if _can_name_a_field(script, name):
            yield [*imports, added(name, "None")]
    field, more = imported(script, "pydantic", "Field")
    yield [*imports, *more, added(snake, f"{field}(default=None, alias={literal(script, key)})")]


def _can_name_a_field(script: Script, name: str) -> bool:
    """A field with a default would hide a type of its name from the lines below it."""
    is_taken = hasattr(BaseModel, name) or name in script.bindings or name in _PYTHON_TYPES.values()
    return name.isidentifier() and not (is_taken or keyword.iskeyword(name) or name[0] == "_")


def _moved_first(script: Script, model: ast.ClassDef, field: ast.AnnAssign) -> Patches:
    lines = _lines_with_docstring(script, model, field)
    first = script.lines_of(_fields_of(model)[0])
    if lines and first:
        text = "\n".join(script.lines[lines.start : lines.stop])
        # With the line break before it, since the last line may have none after it.
        span = script.offset(lines.start + 1) - 1, script.offset(lines.stop + 1) - 1
        yield [(span, ""), line_before(script, first.start, text)]


def _lines_with_docstring(script: Script, model: ast.ClassDef, line: ast.stmt) -> range | None:
    lines = script.lines_of(line)
    match model.body[model.body.index(line) + 1 :]:
        case [ast.Expr(value=ast.Constant(value=str())) as docstring, *_] if lines:
            return range(lines.start, end(docstring)[0])
    return lines


def _default_of(field: ast.AnnAssign) -> ast.expr | ast.keyword | None:
    """The default, or the argument of Field that gives it."""
    if not isinstance(field.value, ast.Call) or last_name(field.value.func) != "Field":
        return field.value
    named = [item for item in field.value.keywords if item.arg in ("default", "default_factory")]
    given: list[Any] = [*field.value.args, *named]
    return given[0] if given else None


def _value_of(argument: Any) -> Any:
    return argument.value if isinstance(argument, ast.keyword) else argument


def _default_removed(script: Script, field: ast.AnnAssign) -> list[Change]:
    default = _default_of(field)
    if default is None or getattr(default, "value", None) is ...:
        return []
    if default is not field.value and isinstance(field.value, ast.Call):
        arguments = arguments_of(field.value)
        if len(arguments) > 1:
            return items_removed(script, arguments, [default])
    return [_value_removed(script, field)]


def _value_removed(script: Script, field: ast.AnnAssign) -> Change:
    return (script.span(field.annotation)[1], script.span(field)[1]), ""


def _made_optional(script: Script, field: ast.AnnAssign) -> Patches:
    default = _default_of(field)
    if default is not None:  # `...`
        changes = [replaced(script, _value_of(default), "None")]
    elif isinstance(field.value, ast.Call):
        changes = item_added(script, field.value, arguments_of(field.value), "default=None")
    else:
        changes = [appended(script, field, " = None")]
    if _is_nullable(field.annotation):
        yield changes
    else:
        yield [*union_with(script, field.annotation, "None"), *changes]


def _made_not_required(script: Script, field: ast.AnnAssign) -> Patches:
    name, imports = imported(script, "typing", "NotRequired")
    kind = field.annotation
    yield [*imports, replaced(script, kind, f"{name}[{script.text_of(kind)}]")]


def _is_typed_dict(script: Script, model: ast.ClassDef) -> bool:
    parents = [_meaning(script, base) for base in model.bases]
    return any(last_name(base) == "TypedDict" for base in model.bases) or any(
        isinstance(parent, ast.ClassDef) and _is_typed_dict(script, parent) for parent in parents
    )


def _is_nullable(kind: ast.expr) -> bool:
    match kind:
        case ast.Constant(value=str()):
            return _is_nullable(quoted_annotation(kind))
        case ast.BinOp(left=left, right=right):
            return _is_nullable(left) or _is_nullable(right)
        case ast.Subscript(value=origin) if last_name(origin) in ("Union", "Annotated"):
            return any(map(_is_nullable, _inner_types(kind)))
        case ast.Subscript(value=origin):
            return last_name(origin) == "Optional"
    return isinstance(kind, ast.Constant) or last_name(kind) == "Any"


# Edits to a value


def _of_field(
    script: Script, model: ast.ClassDef, field: ast.AnnAssign, edit: Edit
) -> Iterator[str]:
    if edit.action == Action.MOVE_FIRST:
        yield from map(script.changed, _moved_first(script, model, field))
        return
    if edit.action == Action.MAKE_OPTIONAL:
        made = _made_not_required if _is_typed_dict(script, model) else _made_optional
        yield from map(script.changed, made(script, field))
        return
    yield from map(script.changed, _of_value(script, field, edit))
    # An alias that other fields share is written out for this one.
    for kind in _types_in(script, field.annotation):
        meaning = _meaning(script, kind)
        if isinstance(meaning, ast.expr) and start(kind) > start(field):
            inlined = Script(script.changed([replaced(script, kind, script.text_of(meaning))]))
            for same in ast.walk(inlined.tree):
                if isinstance(same, ast.AnnAssign) and start(same) == start(field):
                    yield from map(inlined.changed, _of_value(inlined, same, edit))


def _of_value(script: Script, field: ast.AnnAssign, edit: Edit) -> Patches:
    kinds = list(_types_in(script, field.annotation))
    match edit.action:
        case Action.RETYPE:
            yield from _retyped(script, field, kinds, edit.value)
        case Action.ADD_OPTION if edit.value is not None:
            for kind in kinds:
                yield from _option_added(script, kind, edit.value)
        case Action.ALLOW_NULL | Action.ADD_OPTION:
            yield from (union_with(script, kind, "None") for kind in kinds)
        case Action.SET if edit.keyword in _ARGUMENTS:
            yield from _limit_set(script, field, kinds, _ARGUMENTS[edit.keyword], edit.value)
        case Action.DROP:
            if edit.keyword in _ARGUMENTS:
                yield _limits_removed(script, field, kinds, {_ARGUMENTS[edit.keyword]})
            # A type may bring the keyword, as `date` and `PositiveInt` do.
            for name in ("string", "integer", "number"):
                if edit.keyword in keywords_for([name]) and _default_fits(field, name):
                    yield from (
                        [replaced(script, kind, _PYTHON_TYPES[name])] for kind in kinds[::-1]
                    )


def _types_in(script: Script, kind: ast.expr) -> Iterator[ast.expr]:
    """A type and those inside it, outermost first, through quotes and aliases."""
    if isinstance(kind, ast.Constant) and isinstance(kind.value, str):
        yield from _types_in_quotes(script, kind)
    elif not isinstance(kind, ast.Constant):
        yield kind
        meaning = _meaning(script, kind)
        for inner in [meaning] if isinstance(meaning, ast.expr) else _inner_types(kind):
            yield from _types_in(script, inner)


def _types_in_quotes(script: Script, quoted: ast.Constant) -> Iterator[ast.expr]:
    """Placed where they stand in the text, which takes a plain string on one line."""
    text = script.text_of(quoted)[1:-1]
    if text != quoted.value or "\n" in text or "#" in text:
        return
    kind = ast.parse(f"({text})", mode="eval").body  # the bracket takes the place of the quote
    for node in ast.walk(kind):
        if isinstance(node, ast.expr | ast.keyword):
            node.lineno = node.end_lineno = quoted.lineno
            node.col_offset += quoted.col_offset
            node.end_col_offset = end(node)[1] + quoted.col_offset
    yield from _types_in(script, kind)


def _inner_types(kind: ast.expr) -> list[ast.expr]:
    match kind:
        case ast.BinOp(left=left, right=right):
            return [left, right]
        case ast.Subscript(value=origin) if last_name(origin) == "Annotated":
            return items_of(kind)[:1]
        case ast.Subscript(value=origin) if last_name(origin) != "Literal":
            return items_of(kind)
        case ast.Call(args=arguments):
            return arguments[:1]
    return []


def _meaning(script: Script, kind: ast.expr) -> ast.expr | ast.ClassDef | None:
    """What an alias or a constant stands for, or the class of a name."""
    found = script.binding(kind.id, kind) if isinstance(kind, ast.Name) else None
    if found and isinstance(found.node, ast.ClassDef):
        return found.node
    return found.value if found else None


def _retyped(script: Script, field: ast.AnnAssign, kinds: list[ast.expr], name: str) -> Patches:
    new = _PYTHON_TYPES[name]
    for kind in kinds if name == "number" else ():
        named = kind.func if isinstance(kind, ast.Call) else kind
        old = last_name(named)
        if old == "int":
            yield [replaced(script, kind, new)]
        elif old == "conint" or re.fullmatch(r"(Non)?(Positive|Negative|Strict)Int", old):
            wider = old.replace("int", "float").replace("Int", "Float")
            spelled, imports = imported(script, "pydantic", wider)
            yield [*imports, replaced(script, named, spelled)]
    if _default_fits(field, name):
        applying = {_ARGUMENTS.get(each) for each in keywords_for([name])}
        for kind in kinds[::-1]:  # the innermost first, which keeps most of what was written
            around = [each for each in kinds if not _is_within(each, kind)]
            stale = _limits_removed(script, field, around, set(_ARGUMENTS.values()) - applying)
            yield [replaced(script, kind, new), *stale]
            if stale:  # they may be the limits of a list around it
                yield [replaced(script, kind, new)]
    for kind in kinds:
        yield union_with(script, kind, new)


def _default_fits(field: ast.AnnAssign, name: str) -> bool:
    """Whether the field's default is still right when a type in it becomes `name`."""
    match _value_of(_default_of(field)):
        case None | ast.List(elts=[]) | ast.Dict(keys=[]) | ast.Name(id="list" | "dict"):
            return True
        case ast.Constant(value=value):
            return value is None or value is ... or type_of(value) == name
    return False


def _option_added(script: Script, kind: ast.expr, option: Any) -> Patches:
    if isinstance(kind, ast.Subscript) and last_name(kind.value) == "Literal":
        items = items_of(kind)
        yield item_added(script, kind, items, literal(script, option, items[-1]))
    enum = _meaning(script, kind)
    if not isinstance(enum, ast.ClassDef):
        return
    members = [line for line in enum.body if isinstance(line, ast.Assign)]
    names = [last_name(line.targets[0]) for line in members]
    lines = _lines_with_docstring(script, enum, members[-1]) if members else None
    if lines is None:
        return
    name, last = _member_name(str(option), names), members[-1]
    values = ["auto()"] if script.text_of(last.value) == "auto()" else []
    for value in [*values, literal(script, option, last.value)]:
        yield [line_before(script, lines.stop, f"{script.indent_of(last)}{name} = {value}")]


def _member_name(option: str, siblings: list[str]) -> str:
    words = re.findall(r"[^\W_]+", option)
    if not words or not words[0].isidentifier():
        words.insert(0, "value")
    if all(name.isupper() for name in siblings):
        name = "_".join(words).upper()
    elif all(name[0].isupper() for name in siblings):
        name = "".join(word.capitalize() for word in words)
    else:
        name = "_".join(words).lower()
    while name in (*siblings, "name", "value") or keyword.iskeyword(name):
        name += "_"
    return name


def _limit_calls(field: ast.AnnAssign, kinds: list[ast.expr]) -> list[ast.Call]:
    """The calls that hold a field's limits, or could."""
    nodes: list[Any] = [field.value, *kinds]
    for kind in kinds:
        if isinstance(kind, ast.Subscript) and last_name(kind.value) == "Annotated":
            nodes += items_of(kind)[1:]
    calls = [node for node in nodes if isinstance(node, ast.Call)]
    return [call for call in calls if last_name(call.func) in {*_TAKING_LIMITS, *_MARKERS}]


def _limits_in(call: ast.Call, names: set[str]) -> list[Any]:
    if _MARKERS.get(last_name(call.func)) in names:
        return arguments_of(call)
    return [item for item in call.keywords if _OLD_ARGUMENTS.get(str(item.arg), item.arg) in names]


def _limit_set(
    script: Script, field: ast.AnnAssign, kinds: list[ast.expr], name: str, value: Any
) -> Patches:
    calls, setting = _limit_calls(field, kinds), literal(script, value)
    for call in calls:
        for limit in _limits_in(call, {name}):
            given = _value_of(limit)
            constant = _meaning(script, given)
            uses = re.findall(rf"\b{re.escape(script.text_of(given))}\b", script.text)
            is_own = isinstance(constant, ast.Constant) and len(uses) == 2
            yield [replaced(script, constant if is_own else given, setting)]
    argument = f"{name}={setting}"
    for call in calls:
        if last_name(call.func) in _TAKING_LIMITS and not _limits_in(call, {name}):
            yield item_added(script, call, arguments_of(call), argument)
    maker, imports = imported(script, "pydantic", "Field")
    if field.value is None:
        yield [*imports, appended(script, field, f" = {maker}({argument})")]
    elif field.value not in calls:
        default = script.text_of(field.value)
        yield [*imports, replaced(script, field.value, f"{maker}(default={default}, {argument})")]
    annotated, more = imported(script, "typing", "Annotated")
    for kind in kinds:
        text = f"{annotated}[{script.text_of(kind)}, {maker}({argument})]"
        yield [*imports, *more, replaced(script, kind, text)]


def _limits_removed(
    script: Script, field: ast.AnnAssign, kinds: list[ast.expr], names: set[str]
) -> list[Change]:
    """A call that is left with nothing to say goes too."""
    changes = []
    for call in _limit_calls(field, kinds):
        limits, arguments = _limits_in(call, names), arguments_of(call)
        left = [each for each in arguments if each not in limits]
        if not limits:
            continue
        if any(script.text_of(each) != "..." for each in left):
            changes += items_removed(script, arguments, limits)
        elif call is field.value:
            changes.append(_value_removed(script, field))
        elif call in kinds:
            changes += _unconstrained(script, call)
        else:
            changes += _metadata_removed(script, kinds, call)
    return changes


def _unconstrained(script: Script, call: ast.Call) -> list[Change]:
    plain = _CONSTRAINED.get(last_name(call.func))
    return [replaced(script, call, plain)] if plain else []


def _metadata_removed(script: Script, kinds: list[ast.expr], call: ast.Call) -> list[Change]:
    holder = next(k for k in kinds if isinstance(k, ast.Subscript) and call in items_of(k))
    items = items_of(holder)
    if len(items) > 2:
        return items_removed(script, items, [call])
    (first, last), (inner_first, inner_last) = script.span(holder), script.span(items[0])
    return [((first, inner_first), ""), ((inner_last, last), "")]


def _is_within(inner: ast.expr, outer: ast.expr) -> bool:
    return start(outer) <= start(inner) and end(inner) <= end(outer)
