"""The reader of pasted Python: the one module here that the rest of the product imports."""

import ast
import dataclasses
import json
import typing
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache, partial
from itertools import islice
from typing import Any, NamedTuple

from pydantic import TypeAdapter, ValidationError

from inspector.constraints.edits import Edit, edited_schema
from inspector.constraints.equivalence import are_alike
from inspector.constraints.lookup import Lookup
from inspector.constraints.schema import Schema
from inspector.constraints.validation import Validation, from_pydantic
from inspector.core.errors import InspectorError
from inspector.core.json_paths import JsonPath
from inspector.core.text import in_a_row
from inspector.readers.python import patches, stand_ins
from inspector.readers.python.calls import closed, first_request
from inspector.readers.python.context import Context
from inspector.readers.python.evaluation import built_class, completed, schema_of
from inspector.readers.python.excerpt import used_source
from inspector.readers.python.outline import model_statement
from inspector.readers.python.script import Script, at_line
from inspector.readers.sent import Sent
from inspector.records.settings import Enforcement

MAX_TRIES = 40  # changes to a source that are read back, for one edit


def schema_from_source(source: str, class_name: str | None = None) -> Schema:
    """The schema of the named class, or else of the last model that no other refers to."""
    with _reading(source) as context:
        return _schema(context, model_statement(context, class_name))


def schema_keys(
    source: str, class_name: str | None = None, like: Enforcement | None = None
) -> dict[str, Any]:
    """`schema`, `schema_source` and `schema_class`, for a case.

    `like` is the case whose source this replaces. If OpenAI's SDK closed its objects, so are these.
    """
    with _reading(source) as context:
        keys = _keys(context.script, model_statement(context, class_name))
    if like and like.schema_source:
        own = _schema_or_none(like.schema_source, like.schema_class)
        if own and own != like.schema == closed(own):
            keys["schema"] = closed(keys["schema"])
    return keys


def patched_source(
    source: str,
    class_name: str | None,
    edits: Sequence[Edit],
    written: Mapping[JsonPath, Any] | None = None,
) -> str | None:
    """The edits as small changes to the text. None if one has no clean change that does just that.

    A change is kept only if the source then reads as the edited schema.
    """
    patched = None
    for edit in edits:
        patched = _patched_once(patched or source, class_name, edit, written)
        if patched is None:
            return None
    return patched


def source_fits(source: str, class_name: str | None, schema: Schema | None) -> bool:
    """Whether a case's source still gives its schema. Either may have been edited in a file."""
    own = _schema_or_none(source, class_name)
    return own is not None and schema in (own, closed(own))


def is_defined_once(source: str, class_name: str) -> bool:
    with _reading(source) as context:
        return len(context.script.bindings.get(class_name, ())) == 1


def request_from_source(source: str) -> Sent:
    """What the first SDK call would send, or else a bare dict."""
    with _reading(source) as context:
        sent = first_request(context)
    classes = context.classes
    described = [node for node, model in classes.built.items() if model in classes.described]
    return dataclasses.replace(sent, class_keys=partial(_keys_of_maker, context.script, described))


def validate_by_source(
    source: str, class_name: str | None, schema: Schema, text: str
) -> Validation:
    """What Pydantic says of an output that meets `schema`. It may hang, so use the sandbox."""
    rebuilt = _rebuilt(source, class_name)
    if isinstance(rebuilt, str):
        return _not_asked(f"its source cannot be read. {rebuilt}")
    if schema not in rebuilt.schemas:
        return _not_asked("schema_source does not give this schema.")
    errors = []
    try:
        rebuilt.model.validate_json(text)
    except ValidationError as error:
        errors = [each for each in error.errors() if not _is_of_a_stand_in(each)]
    except TypeError:  # a limit met a value that an unrun validator would have converted
        return _not_asked("it needs validators that were not run.", rebuilt.unchecked)
    return dataclasses.replace(from_pydantic(errors, text), unchecked=rebuilt.unchecked)


@contextmanager
def _reading(source: str | Script, validating: bool = False) -> Iterator[Context]:
    # typing's caches take Literal["a", "b"] for Literal["b", "a"], so an earlier paste would
    # decide the order in this one.
    for clear_cache in getattr(typing, "_cleanups", ()):
        clear_cache()
    try:
        with warnings.catch_warnings(action="ignore"):
            yield Context(Script(source) if isinstance(source, str) else source, validating)
    except RecursionError:
        raise InspectorError("The Python source nests too deeply.") from None


def _schema(context: Context, node: ast.ClassDef) -> Schema:
    with at_line(node):
        if context.is_enum(node):
            raise InspectorError(f"{node.name} is an enum. Name a Pydantic model.")
        return json.loads(json.dumps(schema_of(context, built_class(context, node))))


def _schema_or_none(source: str, class_name: str | None) -> Schema | None:
    try:
        return schema_from_source(source, class_name)
    except InspectorError:
        return None


def _patched_once(
    source: str, class_name: str | None, edit: Edit, written: Mapping[JsonPath, Any] | None
) -> str | None:
    try:
        with _reading(source) as context:
            node = model_statement(context, class_name)
            schema = _schema(context, node)
        goals = [edited_schema(schema, edits, written) for edits in patches.meanings(edit)]
        if are_alike(goals[0], schema):
            return None
        for text in islice(patches.candidates(context, edit, Lookup(schema, written)), MAX_TRIES):
            result = _schema_or_none(text, node.name)
            if result and any(are_alike(result, goal) for goal in goals):
                return text
    except InspectorError:
        return None
    return None


def _keys(script: Script, node: ast.ClassDef) -> dict[str, Any]:
    with _reading(script) as context:  # a fresh one, which consults only what this class uses
        schema = _schema(context, node)
    keys = {"schema": schema, "schema_source": None, "schema_class": node.name}
    with suppress(InspectorError):
        source = used_source(context, node, schema)
        # Statements that were lifted out of their functions may come to mean something else.
        if source == script.text or schema_from_source(source, node.name) == schema:
            keys["schema_source"] = source
    return keys


def _keys_of_maker(script: Script, classes: list[ast.ClassDef], schema: Schema) -> dict[str, Any]:
    """Nothing, if the script changed a class's schema before it sent it."""
    for node in classes:
        keys = _keys(script, node)
        if schema in (keys["schema"], closed(keys["schema"])):
            return keys | {"schema": schema}
    return {}


class _Rebuilt(NamedTuple):
    model: TypeAdapter[Any]
    schemas: tuple[Schema, Schema]  # its own, and as OpenAI's SDK sends it
    unchecked: tuple[str, ...]


@lru_cache(maxsize=32)
def _rebuilt(source: str, class_name: str | None) -> _Rebuilt | str:
    """The class with stand-ins for its validators, or why there is none."""
    try:
        schema = schema_from_source(source, class_name)
        with _reading(source, validating=True) as context:
            node = model_statement(context, class_name)
            with at_line(node):
                model = completed(context, built_class(context, node))
    except InspectorError as error:
        return str(error)
    return _Rebuilt(model, (schema, closed(schema)), _unrun_sentences(context.unrun))


def _unrun_sentences(unrun: list[str]) -> tuple[str, ...]:
    names = [name for name in dict.fromkeys(unrun) if name != "EmailStr"]
    why = "not run: pasted code is never executed."
    sentences = []
    if len(names) == 1:
        sentences.append(f"The validator {names[0]} was {why}")
    elif names:
        sentences.append(f"The validators {in_a_row(names)} were {why}")
    if "EmailStr" in unrun:
        sentences.append("EmailStr was checked only as the JSON Schema format email.")
    return tuple(sentences)


def _is_of_a_stand_in(error: Any) -> bool:
    is_default = isinstance(error["input"], stand_ins.UnknownDefault)
    return is_default or error["type"] == stand_ins.UNKNOWN_TAG


def _not_asked(why: str, unchecked: tuple[str, ...] = ()) -> Validation:
    return Validation(True, unchecked=(f"Pydantic did not check the output: {why}", *unchecked))
