"""A case as a request that a server takes, or as a script that runs it here."""

import json
import math
from typing import Any

from inspector.core.errors import InspectorError
from inspector.core.text import Layout
from inspector.models.remote.bodies import conversation
from inspector.readers.python.reader import schema_from_source
from inspector.records.case import Case
from inspector.records.pasted import merged
from inspector.records.settings import ANY_JSON

_VLLM_NAMES = {"regex": "regex", "choices": "choice", "grammar": "grammar"}
OFFERED = "# This address came from a file. To run there, as the case did, take the next # away."


def to_request(case: Case) -> dict[str, Any]:
    """An OpenAI-style body, with vLLM's keys for what OpenAI lacks."""
    model = case.model if case.endpoint else case.requested_model or case.model
    body = {"model": model, **conversation(case)}
    if case.mask:
        body |= _constraint(case)
    for key in ("max_tokens", "temperature", "top_k", "top_p", "seed"):
        if (value := getattr(case, key)) is not None:
            body[key] = value
    if case.beams > 1:
        body |= {"use_beam_search": True, "n": case.beams}
    return merged(body, case.extra_body or {})


def _constraint(case: Case) -> dict[str, Any]:
    data = case.to_dict()
    if case.schema == ANY_JSON:
        return {"response_format": {"type": "json_object"}}
    if case.schema is not None:
        holder = {"name": "answer", "strict": True, "schema": data["schema"]}
        return {"response_format": {"type": "json_schema", "json_schema": holder}}
    given = {name: data[key] for key, name in _VLLM_NAMES.items() if key in data}
    return {"structured_outputs": given} if given else {}


def to_python(case: Case) -> str:
    fields = case.unlabelled().to_dict()
    fields.pop("schema_digest", None)  # it names a class of this process
    fields.pop("endpoint_offered", None)
    if case.endpoint:
        fields["model"] = case.model  # also the default one: a server may have several
    if _source_says_it_all(case):
        fields["schema"] = fields.pop("schema_source")
    layout = Layout(_one_line, width=99, indent="    ", last_comma=",")
    arguments = [layout.of(fields.pop("prompt"), 1)]
    for key, value in fields.items():
        if key in ("schema", "schema_source") and isinstance(value, str):
            arguments.append(f"{key}={_many_lines(value)}")
        elif key == "endpoint" and case.endpoint_offered:
            arguments.append(f"{OFFERED}\n    # endpoint={_one_line(value)}")
        else:
            arguments.append(f"{key}={layout.of(value, 1, len(key) + 1)}")
    lines = "".join(f"    {argument},\n" for argument in arguments)
    return f"import inspector\n\ntrace = inspector.run(\n{lines})\nprint(trace.text)\n"


def _source_says_it_all(case: Case) -> bool:
    """Not so where OpenAI's SDK closed the schema's objects, which the script must keep."""
    if case.schema_source is None:
        return False
    try:
        return schema_from_source(case.schema_source, case.schema_class) == case.schema
    except InspectorError:
        return False


def _many_lines(source: str) -> str:
    """A literal in which source code still reads as code."""
    if not source.replace("\n", "").replace("\t", "").isprintable():
        return repr(source)
    escaped = source.replace("\\", "\\\\")
    for quotes in ('"""', "'''"):
        if quotes not in source and not source.endswith(quotes[0]):
            return f"{quotes}\\\n{escaped}{quotes}"
    return repr(source)


def _one_line(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_one_line(k)}: {_one_line(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_one_line, value)) + "]"
    if isinstance(value, str) and value.isprintable() and '"' not in value:
        return json.dumps(value, ensure_ascii=False)
    if isinstance(value, float) and not math.isfinite(value):
        return f'float("{value}")'
    return repr(value)
