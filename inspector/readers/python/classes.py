"""Real Pydantic models and enums, built from class statements. Their methods are left out."""

import ast
import inspect
import types
from typing import Annotated, Any, get_args, get_origin

from pydantic import Field

from inspector.core.errors import InspectorError
from inspector.readers.python import library as names
from inspector.readers.python.annotations import Types
from inspector.readers.python.literals import label
from inspector.readers.python.script import Script, error_at

_SCHEMA_METHODS = {
    *("__get_pydantic_core_schema__", "__get_pydantic_json_schema__", "model_json_schema"),
    *("__init_subclass__", "__pydantic_init_subclass__", "_generate_next_value_", "__new__"),
}
_READ_PRIVATE_NAMES = ("__pydantic_extra__", "__root__")


class Classes(Types):
    def __init__(self, script: Script) -> None:
        super().__init__(script)
        self._own_costs: list[int] = []  # of each class, without any class that it uses
        self._with_docstrings: set[ast.ClassDef] = set()

    def _build(self, node: ast.ClassDef) -> Any:
        for decorator in node.decorator_list:
            if self.library_name(decorator) not in ("unique", "final"):
                raise error_at(decorator, f"@{label(decorator)} cannot be read. Use a plain model.")
        is_enum = self.is_enum(node)
        bases = tuple(self._base(base, is_enum) for base in node.bases)
        if not bases:
            raise InspectorError(f"{node.name} is not a Pydantic model. Derive it from BaseModel.")
        inherited = sum(self._costs.get(base, 0) for base in bases)
        self.spend(inherited)  # each subclass gets its own copy of the fields
        before = self.spent - sum(self._own_costs)
        body = self._members(node) if is_enum else self._fields(node)
        self._own_costs.append(self.spent - sum(self._own_costs) - before)
        cost = inherited + self._own_costs[-1]
        body |= {"__module__": __name__, "__doc__": ast.get_docstring(node, clean=False)}

        def fill(namespace: dict[str, Any]) -> None:
            for name, value in body.items():  # one by one, for an enum's namespace to see them
                namespace[name] = value

        made = types.new_class(node.name, bases, exec_body=fill)
        self._costs[made] = cost
        return made

    def _base(self, node: ast.expr, is_enum: bool) -> Any:
        if definition := self.class_of(node):
            return self.built(definition)
        name = self.library_name(node.value if isinstance(node, ast.Subscript) else node)
        if is_enum and name in names.ENUM_BASES:
            return names.ENUM_BASES[name]
        if not is_enum and name in ("BaseModel", "RootModel"):
            return self.annotation(node)
        raise error_at(
            node,
            f"The base class {label(node)} cannot be read. Use BaseModel, RootModel, an Enum, "
            "or a class in this text.",
        )

    def _assignments(self, node: ast.ClassDef) -> list[tuple[str, Any]]:
        """A class's attributes. Raises for any other statement that could change the schema."""
        found: list[tuple[str, Any]] = []
        for statement in node.body:
            match statement:
                case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(ast.Name(id=name)):
                    if not name.startswith("_") or name in _READ_PRIVATE_NAMES:
                        found.append((name, statement))
                case ast.FunctionDef() | ast.AsyncFunctionDef():
                    self._check_method(statement)
                case ast.ClassDef() | ast.Pass() | ast.Expr(value=ast.Constant()):
                    pass
                case _:
                    raise error_at(statement, f"This statement in {node.name} cannot be read.")
        return found

    def _check_method(self, method: ast.FunctionDef | ast.AsyncFunctionDef) -> None:
        validators = [call for call in method.decorator_list if "validator" in label(call)]
        options = [option for call in validators for option in getattr(call, "keywords", ())]
        if method.name in _SCHEMA_METHODS or any(
            option.arg == "json_schema_input_type"
            or (option.arg == "mode" and self.value(option.value) == "plain")
            for option in options
        ):
            raise error_at(
                method, f"{method.name} changes the schema, and is never run. Give the JSON Schema."
            )

    def _members(self, node: ast.ClassDef) -> dict[str, Any]:
        assigned = self._assignments(node)
        return {name: self.entry(name, line.value) for name, line in assigned if line.value}

    def _fields(self, node: ast.ClassDef) -> dict[str, Any]:
        config = self._config(node)
        # Pydantic would look for the source file of the class, so these docstrings are read here.
        inherited = any(self.class_of(base) in self._with_docstrings for base in node.bases)
        docstrings = {}
        if config.pop("use_attribute_docstrings", inherited):
            self._with_docstrings.add(node)
            docstrings = _attribute_docstrings(node)
        annotations: dict[str, Any] = {}
        body = {"__annotations__": annotations, "model_config": config}
        for name, line in self._assignments(node):
            if name == "model_config" or self._is_class_variable(line):
                continue
            if not isinstance(line, ast.AnnAssign):
                raise error_at(line, f"The field {name} has no type. Write `{name}: type = ...`.")
            annotations[name] = _described(self.annotation(line.annotation), docstrings.get(line))
            if line.value:
                body[name] = self.value(line.value)
        return body

    def _is_class_variable(self, line: ast.stmt) -> bool:
        kind = getattr(line, "annotation", None)
        kind = kind.value if isinstance(kind, ast.Subscript) else kind
        return kind is not None and self.library_name(kind) == "ClassVar"

    def _config(self, node: ast.ClassDef) -> dict[str, Any]:
        config: dict[str, Any] = {}
        for inner in node.body:
            if isinstance(inner, ast.ClassDef) and inner.name == "Config":
                hooks = [line for line in inner.body if isinstance(line, ast.FunctionDef)]
                if hooks or inner.bases:
                    raise error_at([*hooks, inner][0], "Config can hold only literal settings.")
                config |= self._members(inner)
        for name, line in self._assignments(node):
            if name == "model_config" and line.value:
                config |= self.value(line.value)
        return config | self.keywords(node.keywords)


def _attribute_docstrings(node: ast.ClassDef) -> dict[ast.stmt, str]:
    return {
        line: inspect.cleandoc(after.value.value)
        for line, after in zip(node.body, node.body[1:], strict=False)
        if isinstance(after, ast.Expr)
        and isinstance(after.value, ast.Constant)
        and isinstance(after.value.value, str)
    }


def _described(kind: Any, docstring: str | None) -> Any:
    if docstring is None:
        return kind
    inner, *metadata = get_args(kind) if get_origin(kind) is Annotated else (kind,)
    return Annotated[(inner, Field(description=docstring), *metadata)]  # first, so a Field wins
