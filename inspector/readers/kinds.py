"""What kind of text was given, told from its look, before any reader has a try at it."""

import ast
import csv
import json
import re
import warnings
from itertools import islice

from inspector.core.files import NOT_TEXT
from inspector.records.settings import MAX_SOURCE_CHARACTERS

JSON_LINES = (
    "This is JSON Lines, an object on each line. Give one case or request; for many inputs, "
    "make a suite."
)
_FIRST_LINE = re.compile(r"(?m)^[ \t\ufeff]*+(?!#|---\s|%YAML)(\S.*)")
_KEY = re.compile(r"""(["']?)[\w$-]++\1[ \t]*+:(?!\S)""")
_ANNOTATED = re.compile(r"\w++: [\w.]++(\[.*\])?( \| None)? ?= ?\S|try:")
_PYTHON = re.compile(
    r"""(?mx)^[ \t]*+(
        import\ \w | from\ [\w.]++\ import | (async\ )?(def|class|with)\ \w
        | [\w.]++(:[^=\n]++)?\ ?= | (await\ )?[\w.]++\(
    )"""
)


def opens_with_a_key(text: str) -> bool:
    """As YAML does, and no command or Python."""
    first = _FIRST_LINE.search(text)
    is_key = first and _KEY.match(first[1]) and not _ANNOTATED.match(first[1])
    return bool(is_key) and not _is_a_program(text)


def looks_like_python(text: str) -> bool:
    """Also if it has a mistake."""
    return not _is_markup(text) and (bool(_PYTHON.search(text)) or _is_a_program(text))


def _is_a_program(text: str) -> bool:
    """Much YAML and CSV is valid Python too, but calls and defines nothing."""
    if len(text) > MAX_SOURCE_CHARACTERS:
        return False
    try:
        with warnings.catch_warnings(action="ignore"):
            statements = ast.parse(text).body
    except SyntaxError, ValueError, RecursionError, MemoryError:
        return False
    return any(
        isinstance(node, ast.Call | ast.ClassDef)
        for statement in statements
        if not isinstance(statement, ast.AnnAssign)
        for node in ast.walk(statement)
    )


def is_json_lines(text: str) -> bool:
    lines = text.strip().split("\n", 1)
    try:
        is_whole = len(lines) > 1 and isinstance(json.loads(lines[0]), dict)
    except ValueError, RecursionError:
        return False
    return is_whole and lines[1].lstrip().startswith("{")


def other_kind(text: str) -> str:
    """A sentence that names a text which no reader takes."""
    if re.search("[\0-\x08\x0e-\x1a]", text) or text.startswith("%PDF"):
        return NOT_TEXT
    if _is_markup(text):
        return "This is HTML or XML, perhaps a saved web page in place of the file that it shows."
    if _is_table(text):
        return "This is a table, which a suite takes as its inputs."
    return "This is plain text, and neither JSON, YAML nor Python."


def _is_markup(text: str) -> bool:
    return bool(re.match(r"\s*+<[!?A-Za-z]", text))


def _is_table(text: str) -> bool:
    lines = text[:20_000].strip().splitlines()
    for separator in ",;\t":
        rows = list(islice(filter(None, csv.reader(lines, delimiter=separator)), 5))
        if len(rows) > 1 and len(rows[0]) > 1 and all(len(row) == len(rows[0]) for row in rows):
            return True
    return False
