"""The Python API. No model library is imported until there is work for it."""

import enum
import os
import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from inspector import files
from inspector.case import Case
from inspector.errors import InspectorError
from inspector.tasks import Watcher, drive
from inspector.trace import Trace

if TYPE_CHECKING:
    import pandas as pd

    from inspector.diagnosis.fixes import Fix
    from inspector.diagnosis.trials import Trial


def run(
    prompt: str | Case | Sequence[Any] | None = None, *, probes: bool = True, **options: Any
) -> Trace:
    """Run a prompt, a list of messages or a Case, and record every step.

    The constraint is one of `schema` (a dict, a Pydantic class, schema text or a path), `regex`,
    `choices`, `grammar` or `any_json=True`. Every other key of `Case` is an option too: `system`,
    `model`, `engine`, `max_tokens`, `chat_template`, `temperature`, `seed`, `images`, `beams`...
    `probes=False` skips the extra model work that most findings need.
    """
    return perform("run", make_case(prompt, **options), probes)


def run_many(cases: Sequence[Case] | Mapping[str, Case], *, probes: bool = True) -> list[Trace]:
    """Run cases in batches. Each gives the trace that it gives alone."""
    named = cases if isinstance(cases, Mapping) else {f"case {i}": c for i, c in enumerate(cases)}
    results = perform("run_many", {name: make_case(case) for name, case in named.items()}, probes)
    for name, result in results.items():
        if isinstance(result, InspectorError):
            raise InspectorError(f"{name}: {result}")
    return list(results.values())


def replay(text: str, prompt: str | Case | Sequence[Any] | None = None, **options: Any) -> Trace:
    """The trace of an output that you already have, such as one from production."""
    return perform("replay", make_case(prompt, **options), text)


def check_text(text: str, case: Case | None = None, **options: Any) -> "pd.DataFrame":
    """For each engine, the first token of `text` that it would block. Needs only a tokenizer."""
    from inspector.views.tables import acceptance_table

    return acceptance_table(perform("check_text", make_case(case or "-", **options), text))


def compare(*traces: Trace) -> "pd.DataFrame":
    """Runs side by side: what differs in their cases, and their outputs field by field."""
    from inspector.views.comparison import comparison_table

    return comparison_table({f"run {index + 1}": trace for index, trace in enumerate(traces)})


def try_fixes(trace: Trace, fixes: Sequence["Fix"]) -> list["Trial"]:
    return perform("try_fixes", trace, fixes) if fixes else []


def make_case(prompt: str | Case | Sequence[Any] | None = None, **options: Any) -> Case:
    """A Case from the arguments of `run`."""
    if (schema := options.get("schema")) is not None:
        options["schema"] = _schema_of(schema)
    if isinstance(pattern := options.get("regex"), re.Pattern):
        flags = "".join(name for name in "ims" if pattern.flags & getattr(re, name.upper()))
        options["regex"] = f"(?{flags}){pattern.pattern}" if flags else pattern.pattern
    if isinstance(choices := options.get("choices"), enum.EnumMeta):
        options["choices"] = [member.value for member in choices]  # type: ignore[var-annotated]
    if isinstance(options.get("model"), os.PathLike):
        options["model"] = os.fspath(options["model"])
    if "image" in options or options.get("images") is not None:
        from inspector.pictures import to_data_url

        images = options.pop("image", None) or options.get("images") or []
        listed = images if isinstance(images, list | tuple) else [images]
        options["images"] = [to_data_url(image) for image in listed]
    if isinstance(prompt, Case):
        return prompt.replace(**options)
    if prompt is not None:
        options["messages" if isinstance(prompt, list | tuple) else "prompt"] = prompt
    return Case.from_dict(options)


def _schema_of(schema: Any) -> Any:
    if isinstance(schema, Mapping):
        return dict(schema)
    if isinstance(schema, str | os.PathLike):
        from inspector.case_file import load_schema
        from inspector.constraints.schema_text import read_schema

        is_text = isinstance(schema, str) and re.search(r"\n|^\s*[{\[]|: ", schema)
        return read_schema(str(schema)) if is_text else load_schema(schema)
    try:
        return files.adapter(schema).json_schema()
    except Exception as error:  # Pydantic has several errors for a type that it cannot describe
        raise InspectorError(
            f"schema must be a dict or a Pydantic class, not {schema!r:.60}."
        ) from error


def perform(job: str, *arguments: Any, watcher: Watcher | None = None) -> Any:
    """Do one of `decoding.jobs.JOBS` in this process."""
    from inspector.engines import sandbox

    sandbox.warm_up()  # it starts while torch is imported
    from inspector.decoding.jobs import JOBS
    from inspector.views.terminal import DownloadWatcher

    return drive(JOBS[job](*arguments, watcher=watcher or DownloadWatcher()))
