"""The library names that pasted Pydantic source may use. No other name resolves to anything."""

import builtins
import collections.abc
import dataclasses
import datetime
import decimal
import enum
import inspect
import ipaddress
import json
import pathlib
import textwrap
import typing
import uuid
from typing import Any

import annotated_types
import pydantic
import typing_extensions
from pydantic import alias_generators, json_schema
from pydantic_core import core_schema


def unchanged(value: Any) -> Any:
    """Stands in for a user's function, which making a schema never calls."""
    return value


class EmailStr(pydantic.EmailStr):
    """The same schema, without the email-validator package."""

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: Any) -> Any:
        return core_schema.no_info_after_validator_function(unchanged, core_schema.str_schema())


def _named(module: Any, names: str) -> dict[str, Any]:
    return {name: getattr(module, name) for name in names.split()}


_BUILTINS = {
    kind.__name__: kind
    for kind in (str, int, float, bool, bytes, object, list, dict, set, frozenset, tuple)
}
_SCALARS = {
    **_named(datetime, "date datetime time timedelta"),
    "Decimal": decimal.Decimal,
    "UUID": uuid.UUID,
}

TYPES = {
    **_BUILTINS,
    **_SCALARS,
    **_named(
        typing,
        "Any Annotated Literal Optional Union Final List Dict Set FrozenSet Tuple Deque "
        "DefaultDict OrderedDict Sequence MutableSequence Mapping MutableMapping Iterable",
    ),
    **_named(typing_extensions, "Required NotRequired ReadOnly"),
    **_named(dataclasses, "InitVar KW_ONLY"),
    **_named(collections, "deque defaultdict"),
    **_named(ipaddress, "IPv4Address IPv6Address IPv4Network IPv6Network"),
    **_named(
        pydantic,
        "BaseModel RootModel JsonValue SecretStr AnyUrl AnyHttpUrl HttpUrl FileUrl IPvAnyAddress "
        "PositiveInt NegativeInt NonNegativeInt NonPositiveInt FiniteFloat PositiveFloat "
        "NegativeFloat NonNegativeFloat NonPositiveFloat StrictInt StrictFloat StrictStr "
        "StrictBool PastDate FutureDate PastDatetime FutureDatetime AwareDatetime NaiveDatetime "
        "UUID1 UUID3 UUID4 UUID5 Base64Str Base64Bytes",
    ),
    "EmailStr": EmailStr,
    "Path": pathlib.Path,
    "SkipJsonSchema": json_schema.SkipJsonSchema,
}
ENUM_BASES = {**_named(enum, "Enum StrEnum IntEnum"), "str": str, "int": int, "float": float}
DATACLASS_MAKERS: dict[str, Any] = {
    "dataclasses": dataclasses.dataclass,
    "pydantic": pydantic.dataclasses.dataclass,
}

# Called with plain values, to make another.
FUNCTIONS = {
    **_named(builtins, "dict list tuple set frozenset sorted len float"),
    "dedent": textwrap.dedent,
    "cleandoc": inspect.cleandoc,
    "loads": json.loads,
}

# Called to make a type. The first argument of a collection is itself a type.
CONSTRAINED_SCALARS = _named(pydantic, "constr conint confloat condecimal condate conbytes")
CONSTRAINED_COLLECTIONS = _named(pydantic, "conlist conset confrozenset")

# Called with literal arguments, to make a default, a setting or Annotated metadata.
CALLS = {
    **_SCALARS,
    **_named(annotated_types, "Gt Ge Lt Le Interval MultipleOf MinLen MaxLen Len"),
    **_named(
        pydantic,
        "Field ConfigDict StringConstraints Strict AllowInfNan UrlConstraints AliasChoices "
        "AliasPath AliasGenerator Tag Discriminator",
    ),
    **_named(json_schema, "WithJsonSchema Examples SkipJsonSchema"),
    "auto": enum.auto,
    "field": dataclasses.field,
}
# Called with a user's function first.
WRAPPERS = _named(
    pydantic,
    "AfterValidator BeforeValidator WrapValidator PlainValidator PlainSerializer WrapSerializer "
    "Discriminator",
)
CONSTANTS = _named(alias_generators, "to_camel to_pascal to_snake")
