"""A lesson's text, with its {{figures}} filled in.

The only markup is a blank line, `code` and **bold**. A figure may be a model's text, so it goes in
after the markup has been read.
"""

import re
from collections.abc import Mapping
from html import escape

from inspector.dashboard.lessons.facts import fact
from inspector.diagnosis.diagnosed import Diagnosed
from inspector.views.tokens import inert

_FIGURE = re.compile(r"\{\{([^{}]+)\}\}")
_SLOT = "\0"  # `inert` leaves none in the text


def as_text(template: str, traces: Mapping[str, Diagnosed]) -> str:
    return _FIGURE.sub(lambda found: fact(found[1], traces), template)


def as_html(template: str, traces: Mapping[str, Diagnosed]) -> str:
    pieces = _FIGURE.split(template.strip())
    figures = (escape(inert(fact(name, traces))) for name in pieces[1::2])
    marked = _SLOT.join(escape(inert(piece)) for piece in pieces[::2])
    marked = re.sub(r"`([^`]+)`|\*\*(.+?)\*\*", _tag, marked, flags=re.DOTALL)
    paragraphs = "".join(f"<p>{each}</p>" for each in re.split(r"\n\s*\n", marked) if each)
    return re.sub(_SLOT, lambda _: next(figures), paragraphs)


def _tag(found: re.Match[str]) -> str:
    return f"<code>{found[1]}</code>" if found[1] else f"<b>{found[2]}</b>"
