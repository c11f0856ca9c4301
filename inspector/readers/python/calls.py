"""The body that a Python SDK call would send, read from its literal arguments."""

import ast
import copy
from contextlib import suppress
from functools import partial
from typing import Any

from inspector.core import files
from inspector.core.errors import InspectorError
from inspector.readers.python import operations
from inspector.readers.python.context import Context
from inspector.readers.python.evaluation import (
    NamedModel,
    annotation_of,
    keywords_of,
    schema_of,
    value_of,
)
from inspector.readers.python.script import Script, at_line, label, root_of, start
from inspector.readers.sent import LENGTH_KEYS, NEUTRAL, PROMPT_KEYS, STOPS, TRANSPORT, Sent

# Calls whose arguments are the body: how the name ends, positional arguments, and the server.
_CALLS: dict[str, tuple[tuple[str, ...], str | None]] = {
    **{
        f"{resource}.{verb}": ((), None)
        for resource in ("completions", "responses", "ChatCompletion", "Completion")
        for verb in ("create", "parse", "stream")
    },
    "chat_completion": (("messages",), "tgi"),
    "text_generation": (("inputs",), "tgi"),
    "create_chat_completion": (("messages",), "llama.cpp"),
    "chat": (("model", "messages"), "ollama"),
    "generate": (("model", "prompt"), "ollama"),
}
# Calls with the body as one argument: positional arguments, and the server.
_CARRIERS: dict[str, tuple[tuple[str, ...], str | None]] = {
    "post": (("url", "data", "json"), None),
    "request": (("method", "url"), None),
    "predict": (("data",), "tgi"),
    "invoke_endpoint": ((), "tgi"),
    "invoke_endpoint_with_response_stream": ((), "tgi"),
}
_BODY_ARGUMENTS = ("json", "data", "content", "Body")
_ADDRESS_ARGUMENTS = ("base_url", "host", "azure_endpoint", "endpoint_url")
# The request still makes a case when one of these is known only to a run.
_DISPENSABLE = {"model", "temperature", "top_k", "top_p", "seed", *LENGTH_KEYS, *NEUTRAL, *STOPS}


def first_request(context: Context) -> Sent:
    notes: list[str] = []
    context.excuse = partial(_excused, notes)
    context.helpers["pydantic_function_tool"] = partial(_function_tool, context, notes)
    uses_ollama = _uses_ollama(context.script)
    calls = [node for node in ast.walk(context.script.tree) if isinstance(node, ast.Call)]
    calls = sorted((call for call in calls if _sends_request(call, uses_ollama)), key=start)
    if not calls:
        body = _bare_body(context, notes)
        return Sent(body, notes=tuple(notes))
    if len(calls) > 1:
        notes.append(f"Only the first call, at line {calls[0].lineno}, is read.")
    body, url, server = _read_call(context, notes, calls[0])
    return Sent(body, url, server, tuple(notes))


def _uses_ollama(script: Script) -> bool:
    return any(
        "ollama" in (name + str(binding.imported))
        for name, bindings in script.bindings.items()
        for binding in bindings
    )


def _sends_request(call: ast.Call, uses_ollama: bool) -> bool:
    name, given = _known_name(call), {keyword.arg for keyword in call.keywords}
    if name in ("chat", "generate"):  # names that any script may use
        by_keyword = "model" in given and bool(given & {"messages", "prompt"})
        is_ollama = uses_ollama or "ollama" in label(call.func)
        return by_keyword or (is_ollama and (len(call.args) > 1 or bool(given)))
    if name in _CARRIERS:
        return bool(_arguments(call, _CARRIERS[name][0]).keys() & _BODY_ARGUMENTS)
    return name is not None


def _read_call(
    context: Context, notes: list[str], call: ast.Call
) -> tuple[Any, str | None, str | None]:
    name = str(_known_name(call))
    positional, server = (_CALLS | _CARRIERS)[name]
    arguments = _arguments(call, positional)
    with at_line(call):
        if name in _CARRIERS:
            body = value_of(context, next(arguments[k] for k in _BODY_ARGUMENTS if k in arguments))
            url = _address(context, arguments["url"]) if "url" in arguments else None
            body = files.parse_data(body) if isinstance(body, str) else body
            return _plain(context, notes, body), url, server
        named = [ast.keyword(key, node) for key, node in arguments.items()]
        spread = [keyword for keyword in call.keywords if keyword.arg is None]
        body = keywords_of(context, [*named, *spread])
        if name == "text_generation":
            body["inputs"] = body.pop("prompt", body.get("inputs"))
        url, client_server, model = _client(context, call)
        body.setdefault("model", model)
        return _plain(context, notes, body), url, server or client_server


def _bare_body(context: Context, notes: list[str]) -> Any:
    """A dict that is pasted without the call that sends it."""
    for statement in reversed(context.script.tree.body):
        node = getattr(statement, "value", None)
        keys = node.keys if isinstance(node, ast.Dict) else []
        if node and any(getattr(key, "value", None) in PROMPT_KEYS for key in keys):
            with at_line(node):
                return _plain(context, notes, value_of(context, node))
    raise InspectorError(
        "No request was found. Paste a JSON body, a curl command, or a Python call such as "
        "client.chat.completions.create(...)."
    )


def _excused(notes: list[str], key: Any, node: ast.expr, error: InspectorError) -> Any:
    """What stands for an argument that only a run could give."""
    if key in TRANSPORT:
        return None
    if isinstance(node, ast.Dict):
        raise error
    if key in _DISPENSABLE:
        notes.append(f"{key} is left out: line {node.lineno} gives no literal value.")
        return None
    if key in ("image_url", "url", "images"):
        return [None] if key == "images" else None  # listed as a picture that is left out
    raise error


def _function_tool(context: Context, notes: list[str], call: ast.Call) -> dict[str, Any]:
    model = annotation_of(context, call.args[0])
    function = {
        "name": model.__name__,
        "strict": True,
        "parameters": _strict(context, notes, model),
    }
    return {"type": "function", "function": function | keywords_of(context, call.keywords)}


def _strict(context: Context, notes: list[str], model: Any) -> dict[str, Any]:
    schema = schema_of(context, model)
    objects = [schema, *schema.get("$defs", {}).values()]
    if any(len(o.get("properties", ())) > len(o.get("required", ())) for o in objects):
        notes.append(
            "OpenAI's SDK would make every field required. Here a field with a default may "
            "be left out."
        )
    return closed(schema)


def closed(schema: dict[str, Any]) -> dict[str, Any]:
    """As OpenAI's SDK sends it. That matters: engines differ on keys that a schema lacks."""
    schema = copy.deepcopy(schema)
    for each in [schema, *schema.get("$defs", {}).values()]:
        if each.get("type") == "object":
            each.setdefault("additionalProperties", False)
    return schema


def _plain(context: Context, notes: list[str], body: Any) -> Any:
    """As JSON data, with schemas in place of the classes that OpenAI's SDK takes."""
    for key in ("response_format", "text_format") if isinstance(body, dict) else ():
        if isinstance(body.get(key), NamedModel):
            holder = {"schema": _strict(context, notes, body.pop(key).model), "strict": True}
            body["response_format"] = {"type": "json_schema", "json_schema": holder}
    return files.parse_data(operations.dumped(context, body, default=_not_json))


def _client(context: Context, call: ast.Call) -> tuple[str | None, str | None, str | None]:
    """The address, server and model that the client was made with."""
    maker: Any = root_of(call.func)
    if isinstance(maker, ast.Name):
        found = context.script.binding(maker.id, maker)
        maker = found and found.value
    if not isinstance(maker, ast.Call):
        return None, None, None
    is_hub = label(maker.func).endswith("InferenceClient")
    arguments = _arguments(maker, ("model",) if is_hub else ())
    url = next(
        (_address(context, arguments[k]) for k in _ADDRESS_ARGUMENTS if k in arguments), None
    )
    if is_hub:
        model = _address(context, arguments["model"]) if "model" in arguments else None
        return url, "tgi", model or None
    is_azure = label(maker.func).endswith("AzureOpenAI")
    return url, "openai" if is_azure else None, None


def _address(context: Context, node: ast.expr) -> str:
    with suppress(InspectorError):
        return str(value_of(context, node))
    parts = node.values if isinstance(node, ast.JoinedStr) else []
    return "".join(str(part.value) for part in parts if isinstance(part, ast.Constant))


def _known_name(call: ast.Call) -> str | None:
    last = label(call.func).split(".")[-2:]
    return next((n for n in (".".join(last), last[-1]) if n in _CALLS or n in _CARRIERS), None)


def _arguments(call: ast.Call, positional: tuple[str, ...]) -> dict[str, ast.expr]:
    named = {keyword.arg: keyword.value for keyword in call.keywords if keyword.arg}
    return dict(zip(positional, call.args, strict=False)) | named


def _not_json(value: Any) -> None:
    if isinstance(value, NamedModel):
        name = value.model.__name__
        raise InspectorError(f"A class is not JSON. Write {name}.model_json_schema().")
    raise InspectorError(f"The request holds a value that is not JSON ({type(value).__name__}).")
