"""A request's constraint and engine, as the fields of a case."""

from typing import Any

from inspector.core import files
from inspector.core.errors import InspectorError
from inspector.readers.requests.body import Body, checked
from inspector.records.settings import ANY_JSON, ENGINES

Fields = dict[str, Any]
# Where servers take a bare constraint, and the key of a case that it becomes.
PLACES = {
    "structured_outputs.json": "schema",
    "structured_outputs.regex": "regex",
    "structured_outputs.choice": "choices",
    "structured_outputs.grammar": "grammar",
    "guided_json": "schema",
    "guided_regex": "regex",
    "guided_choice": "choices",
    "guided_grammar": "grammar",
    "json_schema": "schema",
    "regex": "regex",
    "ebnf": "grammar",
    "grammar": "grammar",
    "format": "schema",
    "text_format": "schema",
}


def read_constraint(body: Body, server: str | None) -> Fields:
    found = _constraints(body, server)
    for place in list(found)[1:]:
        body.drop(f"{place} is not applied: a run has one constraint, here {next(iter(found))}.")
    fields = _tool(body, server, is_wanted=not found) or next(iter(found.values()), {})
    if not fields:
        body.drop("The request has no constraint that applies, so nothing is masked.")
    return fields | _engine(body)


def _constraints(body: Body, server: str | None) -> dict[str, Fields]:
    found = {}
    for place, key in PLACES.items():
        if (value := body.take(place)) not in (None, ""):
            is_typed = place == "grammar" and isinstance(value, dict)  # TGI
            with files.naming(place):
                found[place] = _typed(body, value, server) if is_typed else _fields(key, value)
    if body.take("structured_outputs.json_object"):
        found["structured_outputs.json_object"] = {"schema": ANY_JSON}
    text = body.take("text", kind=dict) or {}
    if text.keys() - {"format"}:
        body.drop("The settings in text, other than format, are not applied.")
    forms = {"response_format": body.take("response_format"), "text.format": text.get("format")}
    for place, form in forms.items():
        if form is not None:
            with files.naming(place):
                found[place] = _typed(body, checked(form, dict, "It"), server)
    return {place: fields for place, fields in found.items() if fields}


def _fields(key: str, value: Any) -> Fields:
    if key != "schema":
        return {key: checked(value, list if key == "choices" else str, f"The {key}")}
    if value == "json":  # Ollama
        return {"schema": ANY_JSON}
    if isinstance(value, str):
        value = files.parse_data(value)
    return {"schema": checked(value, dict, "The schema")}


def _typed(body: Body, form: Fields, server: str | None) -> Fields:
    """A constraint under a `type`, as in response_format."""
    kind = form.get("type")
    if kind == "text":
        return {}
    if kind == "regex":
        return _fields("regex", form.get("value", form.get("regex")))
    if kind == "structural_tag":
        body.drop("The structural tag is not applied.")
        return {}
    if kind not in ("json", "json_object", "json_schema"):
        raise InspectorError("Its type must be json_schema, json_object, json, regex or text.")
    holder: Any = form.get("json_schema", form.get("value", form))
    is_wrapped = holder is form or (isinstance(holder, dict) and "schema" in holder)
    if not is_wrapped and "value" in form:
        return _fields("schema", holder)
    if not is_wrapped or holder.get("schema") is None:
        if kind == "json_schema":
            raise InspectorError('It has no schema. Write "json_schema": {"schema": {...}}.')
        return {"schema": ANY_JSON}
    _note_if_lax(body, holder, server)
    return _fields("schema", holder["schema"])


def _note_if_lax(body: Body, holder: Fields, server: str | None) -> None:
    if server == "openai" and not holder.get("strict"):
        body.drop("Without strict: true, OpenAI may not enforce the schema. Here it is enforced.")


def _tool(body: Body, server: str | None, is_wanted: bool) -> Fields:
    """The arguments of the tool that the request asks for, or else of its first."""
    tools = body.take("tools", "functions", kind=list) or []
    choice = body.take("tool_choice", "function_call")
    if not tools:
        return {}
    functions = [_function(tool) for tool in tools]
    functions = [function for function in functions if "name" in function]
    name = _function(choice).get("name") if isinstance(choice, dict) else choice
    is_named = name not in (None, "auto", "required", "any", "none")
    if not functions or name == "none" or not (is_wanted or is_named):
        body.drop("The tools are left out.")
        return {}
    used = next((f for f in functions if not is_named or f["name"] == name), None)
    if used is None:
        raise InspectorError("tool_choice names a tool that is not in tools.")
    label = checked(used["name"], str, "A tool's name")[:60]
    body.drop(
        f"The parameters of the tool {label} are the schema. The server would also describe the "
        "tool to the model, which this run does not."
    )
    if len(tools) > 1:
        body.drop(f"The tools other than {label} are left out.")
    if not is_wanted:
        body.drop(f"The request's other constraint is not applied, since it asks for {label}.")
    if name in (None, "auto"):
        body.drop("The server would let the model answer without a tool. Here it must use it.")
    _note_if_lax(body, used, server)
    with files.naming(f"The tool {label}"):
        return _fields("schema", used.get("parameters") or {"type": "object", "properties": {}})


def _function(tool: Any) -> Fields:
    return checked(checked(tool, dict, "Each tool").get("function", tool), dict, "function")


def _engine(body: Body) -> Fields:
    backend = body.take("guided_decoding_backend", kind=str) or "auto"
    name, _, options = backend.partition(":")
    engine = "llguidance" if name == "guidance" else name
    if options:
        body.drop("The options after the name in guided_decoding_backend are not applied.")
    if engine in ("auto", *ENGINES):
        return {"engine": engine}
    body.drop(f"guided_decoding_backend is not applied: the engines are {', '.join(ENGINES)}.")
    return {}
