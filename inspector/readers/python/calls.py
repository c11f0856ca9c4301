"""The body that a Python SDK call would send, read from its literal arguments."""

import ast
from contextlib import suppress
from typing import Any

from inspector.core import files
from inspector.core.errors import InspectorError
from inspector.readers.python.annotations import NamedModel
from inspector.readers.python.classes import Classes
from inspector.readers.python.literals import at_line, label
from inspector.readers.python.schemas import reading_python
from inspector.readers.python.script import Script, root_of, start
from inspector.readers.requests.body import NEUTRAL, STOPS, TRANSPORT, Sent
from inspector.readers.requests.conversation import PROMPT_KEYS
from inspector.readers.requests.settings import LENGTH_KEYS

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


def read_python(text: str) -> Sent:
    with reading_python():
        script = _Calls(Script(text))
        calls = [node for node in ast.walk(script.script.tree) if isinstance(node, ast.Call)]
        calls = sorted(filter(script.sends_request, calls), key=start)
        if len(calls) > 1:
            script.notes.append(f"Only the first call, at line {calls[0].lineno}, is read.")
        body, url, server = (
            script.read_call(calls[0]) if calls else (script.bare_body(), None, None)
        )
        return Sent(body, url, server, tuple(script.notes))


class _Calls(Classes):
    def __init__(self, script: Script) -> None:
        super().__init__(script)
        self.notes: list[str] = []
        self._uses_ollama = any(
            "ollama" in (name + str(binding.imported))
            for name, bindings in script.bindings.items()
            for binding in bindings
        )

    def sends_request(self, call: ast.Call) -> bool:
        name, given = _known_name(call), {keyword.arg for keyword in call.keywords}
        if name in ("chat", "generate"):  # names that any script may use
            by_keyword = "model" in given and bool(given & {"messages", "prompt"})
            is_ollama = self._uses_ollama or "ollama" in label(call.func)
            return by_keyword or (is_ollama and (len(call.args) > 1 or bool(given)))
        if name in _CARRIERS:
            return bool(_arguments(call, _CARRIERS[name][0]).keys() & _BODY_ARGUMENTS)
        return name is not None

    def read_call(self, call: ast.Call) -> tuple[Any, str | None, str | None]:
        name = str(_known_name(call))
        positional, server = (_CALLS | _CARRIERS)[name]
        arguments = _arguments(call, positional)
        with at_line(call):
            if name in _CARRIERS:
                body = self.value(next(arguments[k] for k in _BODY_ARGUMENTS if k in arguments))
                url = self._address(arguments["url"]) if "url" in arguments else None
                body = files.parse_data(body) if isinstance(body, str) else body
                return self._plain(body), url, server
            named = [ast.keyword(key, node) for key, node in arguments.items()]
            spread = [keyword for keyword in call.keywords if keyword.arg is None]
            body = self.keywords([*named, *spread])
            if name == "text_generation":
                body["inputs"] = body.pop("prompt", body.get("inputs"))
            url, client_server, model = self._client(call)
            body.setdefault("model", model)
            return self._plain(body), url, server or client_server

    def bare_body(self) -> Any:
        """A dict that is pasted without the call that sends it."""
        for statement in reversed(self.script.tree.body):
            node = getattr(statement, "value", None)
            keys = node.keys if isinstance(node, ast.Dict) else []
            if node and any(getattr(key, "value", None) in PROMPT_KEYS for key in keys):
                with at_line(node):
                    return self._plain(self.value(node))
        raise InspectorError(
            "No request was found. Paste a JSON body, a curl command, or a Python call such as "
            "client.chat.completions.create(...)."
        )

    def entry(self, key: Any, node: ast.expr) -> Any:
        try:
            return super().entry(key, node)
        except InspectorError:
            self.spend(0)  # a spent budget is never forgiven
            if self._building or (isinstance(node, ast.Dict) and key not in TRANSPORT):
                raise
            if key in _DISPENSABLE:
                self.notes.append(f"{key} is left out: line {node.lineno} gives no literal value.")
            elif key in ("image_url", "url", "images"):
                return [None] if key == "images" else None  # listed as a picture that is left out
            elif key not in TRANSPORT:
                raise
            return None

    def _call(self, call: ast.Call) -> Any:
        if not label(call.func).endswith("pydantic_function_tool") or not call.args:
            return super()._call(call)
        model = self.annotation(call.args[0])
        function = {"name": model.__name__, "strict": True, "parameters": self._strict(model)}
        return {"type": "function", "function": function | self.keywords(call.keywords)}

    def _strict(self, model: Any) -> dict[str, Any]:
        schema = self.schema(model)
        objects = [schema, *schema.get("$defs", {}).values()]
        if any(len(o.get("properties", ())) > len(o.get("required", ())) for o in objects):
            self.notes.append(
                "OpenAI's SDK would make every field required. Here a field with a default may "
                "be left out."
            )
        for each in objects:  # as the SDK does: engines differ on keys that a schema does not name
            if each.get("type") == "object":
                each.setdefault("additionalProperties", False)
        return schema

    def _plain(self, body: Any) -> Any:
        """As JSON data, with schemas in place of the classes that OpenAI's SDK takes."""
        for key in ("response_format", "text_format") if isinstance(body, dict) else ():
            if isinstance(body.get(key), NamedModel):
                holder = {"schema": self._strict(body.pop(key).model), "strict": True}
                body["response_format"] = {"type": "json_schema", "json_schema": holder}
        return files.parse_data(self._dumped(body, default=_not_json))

    def _client(self, call: ast.Call) -> tuple[str | None, str | None, str | None]:
        """The address, server and model that the client was made with."""
        maker: Any = root_of(call.func)
        if isinstance(maker, ast.Name):
            found = self.script.binding(maker.id, maker)
            maker = found and found.value
        if not isinstance(maker, ast.Call):
            return None, None, None
        is_hub = label(maker.func).endswith("InferenceClient")
        arguments = _arguments(maker, ("model",) if is_hub else ())
        url = next(
            (self._address(arguments[k]) for k in _ADDRESS_ARGUMENTS if k in arguments), None
        )
        model = self._address(arguments["model"]) if is_hub and "model" in arguments else None
        is_azure = label(maker.func).endswith("AzureOpenAI")
        return url, "tgi" if is_hub else "openai" if is_azure else None, model or None

    def _address(self, node: ast.expr) -> str:
        with suppress(InspectorError):
            return str(self.value(node))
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
