"""The HTML of a lesson, sized for a projector. Every text is escaped here or in `prose`."""

from html import escape
from importlib import resources
from itertools import groupby
from typing import Any

from inspector.core import files
from inspector.diagnosis.diagnosed import Diagnosed
from inspector.records.case import Case
from inspector.records.settings import Labels, keys_of
from inspector.views.tokens import inert

STYLE = f"<style>{(resources.files(__package__) / 'lesson.css').read_text('utf-8')}</style>"
_NAMES = {"system": "Instructions", "prefill": "Start of the answer", "max_tokens": "Token limit"}
_UNSHOWN = (*keys_of(Labels), "model", "device", "images")


def prose(html: str, kind: str = "") -> str:
    return f'<div class="li-prose {kind}">{html}</div>'


def reveal(right: bool, answer: str, explanation_html: str) -> str:
    kind = "right" if right else ""
    head = "✓ Right" if right else "✕ Not quite. The answer"
    return (
        f'<div class="li-prose li-reveal {kind}" role="status">'
        f"<p><b>{head}: {_safe(answer)}</b></p>{explanation_html}</div>"
    )


def reminder(task_html: str) -> str:
    return f'<div class="li-faint">Your exercise</div>{task_html}'


def case_card(case: Case, before: Case | None = None) -> str:
    """What was run. Given `before`, only what differs from it."""
    rows = _rows(case)
    earlier = _rows(before) if before else {}
    removed = dict.fromkeys(earlier.keys() - rows.keys(), "(removed)")
    return _card({name: text for name, text in rows.items() if earlier.get(name) != text} | removed)


def output_card(trace: Diagnosed) -> str:
    text = trace.text.rstrip("\n")
    if trace.stop_reason == "length":
        text += " …"
    return _card({"Output": text})


def _rows(case: Case) -> dict[str, str]:
    def text(key: str, value: object) -> str:
        if key == "choices":
            return "  |  ".join(case.choices or ())
        if key == "schema" and case.schema:
            return _schema_lines(case.schema)
        return value if isinstance(value, str) else files.to_json(value)

    return {
        _NAMES.get(key, key.replace("_", " ").capitalize()): text(key, value)
        for key, value in case.to_dict().items()
        if key not in _UNSHOWN
    }


def _schema_lines(schema: dict[str, Any]) -> str:
    """JSON with the properties on a line of their own: they are what a learner must read."""
    groups = groupby(schema.items(), lambda item: item[0] == "properties")
    return "{" + ",\n ".join(files.to_json(dict(items))[1:-1] for _, items in groups) + "}"


def _card(rows: dict[str, str]) -> str:
    cells = "".join(f"<dt>{name}</dt><dd>{_safe(text)}</dd>" for name, text in rows.items())
    return f'<dl class="li-case">{cells}</dl>'


def _safe(text: str) -> str:
    return escape(inert(text))
