"""The keywords of JSON Schema, and which one a stray key was meant to be."""

import difflib
from typing import Any

import jsonschema

RULES = {*jsonschema.Draft202012Validator.VALIDATORS, *jsonschema.Draft7Validator.VALIDATORS}
# Keywords that say nothing alone, those of old drafts, and OpenAPI's.
OTHERS = {
    *("$schema", "$id", "id", "$anchor", "$dynamicAnchor", "$comment", "$defs", "definitions"),
    *("title", "description", "default", "examples", "deprecated", "readOnly", "writeOnly"),
    *("then", "else", "minContains", "maxContains", "$recursiveRef", "extends", "divisibleBy"),
    *("contentEncoding", "contentMediaType", "contentSchema"),
    *("nullable", "example", "discriminator"),
}
DEFINITIONS = ("$defs", "definitions")
NAMING = ("properties", "patternProperties", "dependentSchemas", *DEFINITIONS)  # names to rules
TYPES = ("string", "integer", "number", "boolean", "array", "object", "null")
TYPE_NAMES = {
    **{name: name for name in TYPES},
    **dict.fromkeys(("str", "text", "char", "varchar", "date", "datetime"), "string"),
    **dict.fromkeys(("int", "long", "int32", "int64"), "integer"),
    **dict.fromkeys(("float", "double", "decimal", "numeric"), "number"),
    **dict.fromkeys(("list", "tuple", "set"), "array"),
    **dict.fromkeys(("dict", "map", "json"), "object"),
    "bool": "boolean",
    "none": "null",
}
_NUMBER = (int, float)
# What each takes. A vendor's key may have a like name, and seldom a like value too.
_SETTINGS: dict[str, tuple[type, ...]] = {
    **dict.fromkeys(("properties", "patternProperties", "propertyNames", "items"), (dict,)),
    **dict.fromkeys(("required", "enum", "anyOf", "oneOf", "allOf", "prefixItems"), (list,)),
    **dict.fromkeys(("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"), _NUMBER),
    **dict.fromkeys(("minLength", "maxLength", "minItems", "maxItems", "multipleOf"), _NUMBER),
    **dict.fromkeys(("minProperties", "maxProperties"), _NUMBER),
    **dict.fromkeys(("pattern", "format", "$ref"), (str,)),
    "type": (str, list),
    "const": (str, *_NUMBER),
    "additionalProperties": (bool, dict),
    "uniqueItems": (bool,),
}
_BY_LETTERS = {keyword.lower(): keyword for keyword in _SETTINGS}
# What other libraries call them.
_SYNONYMS = {
    **dict.fromkeys(("fields", "props", "property"), "properties"),
    **dict.fromkeys(("choices", "options", "allowedvalues"), "enum"),
    **dict.fromkeys(("min", "ge", "minvalue"), "minimum"),
    **dict.fromkeys(("max", "le", "maxvalue"), "maximum"),
    "gt": "exclusiveMinimum",
    "lt": "exclusiveMaximum",
    "regex": "pattern",
    "minlen": "minLength",
    "maxlen": "maxLength",
}


def meant_keyword(key: str, part: dict[str, Any]) -> str | None:
    """The keyword that a key of `part` nearly is, if `part` lacks it."""
    if key in RULES or key in OTHERS or key.lower().startswith(("x-", "_")):
        return None
    letters = "".join(key[:40].lower().replace("_", " ").replace("-", " ").split())
    close = difflib.get_close_matches(letters, _BY_LETTERS, 1, 0.83)
    shuffled = [name for name in _BY_LETTERS if sorted(name) == sorted(letters)]
    spelled = next((_BY_LETTERS[name] for name in close + shuffled), None)
    keyword = _SYNONYMS.get(letters, spelled)
    if letters in ("min", "max") and part.get("type") in ("string", "array"):
        keyword = letters + ("Length" if part["type"] == "string" else "Items")
    if keyword is None or keyword in part or type(part[key]) not in _SETTINGS[keyword]:
        return None
    return keyword


def type_meant(name: Any) -> str | None:
    return TYPE_NAMES.get(name.lower()) if isinstance(name, str) else None


def describes_a_field(value: Any) -> bool:
    """Whether a value reads as a field's schema, or as the bare name of its type."""
    if not isinstance(value, dict):
        return type_meant(value) is not None
    return type_meant(value.get("type")) is not None or bool(value.keys() & {"$ref", "enum"})
