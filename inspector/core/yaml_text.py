"""YAML, read so that nothing that was typed is lost or respelled, and written to read back.

YAML has no way to tell text from a number or a comment, so the keys that hold text are listed here.
"""

import enum
import re
from itertools import pairwise
from typing import Any, ClassVar

import yaml
from yaml import MappingNode, Node, ScalarNode, SequenceNode

from inspector.core.errors import InspectorError
from inspector.core.json_text import repeated_key
from inspector.core.text import one_line


class _Holds(enum.Enum):
    """What stands under a key. For a list, what its items are."""

    OTHER = enum.auto()  # settings; any # starts a comment
    NAME = enum.auto()  # text that never has a #
    LABEL = enum.auto()  # short text, which may have "#5"
    PROSE = enum.auto()  # text that may have any #
    PATTERN = enum.auto()  # text that seldom has a # before plain words
    VALUE = enum.auto()  # data of any type, whose own keys mean nothing here
    PARTS = enum.auto()  # a mapping of names that the user chose
    CELLS = enum.auto()  # a mapping of names to text


_PATTERN_KEYS = ("regex", "guided_regex", "pattern")
_IN_A_SCHEMA = {
    "pattern": _Holds.PATTERN,
    **dict.fromkeys(("title", "description"), _Holds.LABEL),
    **dict.fromkeys(("enum", "const", "default", "example", "examples"), _Holds.VALUE),
    **dict.fromkeys(("properties", "patternProperties", "$defs", "definitions"), _Holds.PARTS),
}
_ANYWHERE = {
    **_IN_A_SCHEMA,
    # Cases and requests
    **dict.fromkeys(("prompt", "system", "content", "prefill", "grammar"), _Holds.PROSE),
    **dict.fromkeys(("instructions", "input", "text"), _Holds.PROSE),
    **dict.fromkeys(("regex", "guided_regex"), _Holds.PATTERN),
    **dict.fromkeys(("name", "note", "constrain_after"), _Holds.LABEL),
    **dict.fromkeys(("choices", "choice", "guided_choice"), _Holds.LABEL),
    **dict.fromkeys(("model", "requested_model", "schema_digest", "endpoint"), _Holds.NAME),
    **dict.fromkeys(("wanted", "got"), _Holds.VALUE),
    # Suites
    "inputs": _Holds.CELLS,
    "variants": _Holds.PARTS,
    "reason": _Holds.LABEL,
    # Lessons
    **dict.fromkeys(("ask", "explain", "task"), _Holds.PROSE),
    **dict.fromkeys(("options", "answer"), _Holds.LABEL),
    **dict.fromkeys(("run", "start"), _Holds.NAME),
    **dict.fromkeys(("holds", "beside"), _Holds.CELLS),
    "runs": _Holds.PARTS,
}
Keys = dict[str, _Holds]
_NAME_LISTS = ("type", "required")  # in a list, `null` and `1` are names
_TEXTS = (_Holds.NAME, _Holds.LABEL, _Holds.PROSE, _Holds.PATTERN)
_TAG = "tag:yaml.org,2002:"
_SCALARS = {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"-?(0|[1-9][0-9]*+)",
    "float": r"-?(0|[1-9][0-9]*+)(\.[0-9]++)?([eE][-+]?[0-9]++)?",
    "merge": r"<<",
}
_COMMENT = re.compile(r"([ \t]++)#++(.*)")
_IN_QUOTES = "Put the text in 'single quotes'"


class _Loader(yaml.SafeLoader):
    """Reads scalars as JSON does: `no`, `08:10`, `007` and dates stay text."""

    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {}  # type: ignore[misc]

    def __init__(self, text: str) -> None:
        super().__init__(text)
        self._text = text
        self._settled: set[Node] = set()  # an alias is the same node again

    def construct_document(self, node: Node) -> Any:
        self._settle(node, _Holds.OTHER, _ANYWHERE)
        return super().construct_document(node)

    def _settle(self, node: Node, holds: _Holds, keys: Keys) -> None:
        if node in self._settled:
            return
        self._settled.add(node)
        if isinstance(node, MappingNode):
            self._settle_mapping(node, holds, keys)
        elif isinstance(node, SequenceNode):
            if holds in (_Holds.LABEL, _Holds.VALUE):
                _check_commas(node)
            for item in node.value:
                self._settle(item, _Holds.OTHER if holds is _Holds.PARTS else holds, keys)
                if holds in _TEXTS and _is_plain(item):
                    item.tag = f"{_TAG}str"  # also `null`: an item cannot be unset
        elif _is_plain(node):
            self._check_comment(node, holds)
            if holds in _TEXTS and node.tag != f"{_TAG}null":
                node.tag = f"{_TAG}str"

    def _settle_mapping(self, node: MappingNode, holds: _Holds, keys: Keys) -> None:
        given: dict[str, Node] = {}
        for key, value in node.value:
            line = key.start_mark.line + 1
            if not isinstance(key, ScalarNode):
                raise InspectorError(f"Line {line}: YAML takes {{{{ for a mapping. {_IN_QUOTES}.")
            if key.tag == f"{_TAG}merge":
                self._settle(value, holds, keys)
                continue
            key.tag = f"{_TAG}str"
            if node.flow_style and given and self._has_no_colon(key, value):
                raise InspectorError(
                    f"Line {line}: inside {{ }}, a comma ends the text, so "
                    f"'{one_line(key.value, 40)}' is cut off. {_IN_QUOTES}."
                )
            if not _are_the_same(given.setdefault(key.value, value), value):
                raise repeated_key(key.value, line)
            held = _held_by(key.value, value, holds, keys)
            self._settle(value, held, _IN_A_SCHEMA if key.value == "schema" else keys)
            if held is _Holds.PATTERN and self._ends_with_its_block(value):
                value.value = value.value.removesuffix("\n")

    def _has_no_colon(self, key: Node, value: Node) -> bool:
        between = self._text[key.end_mark.index : value.end_mark.index]
        return _is_plain(value) and not value.value and ":" not in between

    def _ends_with_its_block(self, node: Node) -> bool:
        """`|` and `>` add a line break that nobody typed as text; `|+` asks for it."""
        header = self._text[node.start_mark.index : node.start_mark.index + 3]
        is_block = isinstance(node, ScalarNode) and node.style in ("|", ">")
        return is_block and not re.match(r".\d?\+", header) and not _is_saved_case(self._text)

    def _check_comment(self, node: Node, holds: _Holds) -> None:
        comment = _COMMENT.match(self._text, node.end_mark.index)
        if not comment or not _may_be_text(comment, node, holds):
            return
        raise InspectorError(
            f"Line {node.end_mark.line + 1}: YAML takes '{one_line(comment[0], 40)}' for a "
            f"comment, and would drop it. {_IN_QUOTES}; or, for a comment, write two spaces "
            "before the # and one after."
        )


def _is_saved_case(text: str) -> bool:
    """Release 0.1.0 wrote a pattern that does end with a line break as a block."""
    return text.startswith("version: ") and "\nmodel: " in text


def _held_by(key: str, value: Node, around: _Holds, keys: Keys) -> _Holds:
    if around is _Holds.VALUE:
        return around
    if around is _Holds.PARTS:
        return _Holds.OTHER
    if around is _Holds.CELLS:
        return _Holds.PROSE if isinstance(value, ScalarNode) else _Holds.VALUE
    if key in _NAME_LISTS and isinstance(value, SequenceNode):
        return _Holds.NAME
    return keys.get(key, _Holds.OTHER)


def _is_plain(node: Node) -> bool:
    """One with a tag of the user's, such as `!include`, is left for the loader to refuse."""
    return isinstance(node, ScalarNode) and node.style is None and node.tag.startswith(_TAG)


def _are_the_same(one: Node, other: Node) -> bool:
    return one is other or (isinstance(one, ScalarNode) and one.value == other.value)


def _may_be_text(comment: re.Match[str], node: Node, holds: _Holds) -> bool:
    gap, said = comment[1], comment[2]
    is_spaced = not said[:1].strip()
    if is_spaced and gap != " ":
        return False
    if holds is _Holds.PROSE:
        return True
    if holds is _Holds.PATTERN:
        return not is_spaced or bool(re.search(r"[\\\[{|^$*+]", said))
    is_text = node.tag == f"{_TAG}str" or not node.value
    if holds in (_Holds.LABEL, _Holds.CELLS) or (holds is _Holds.VALUE and is_text):
        return not is_spaced or bool(re.match(r"\s*+(\d++\s*+$|of\b)", said))  # Room # 5, the # of
    return False


def _check_commas(node: SequenceNode) -> None:
    """In `[1,000, 2,500]`, some commas part the items and some do not."""
    neighbours = list(pairwise(node.value)) if node.flow_style else []
    tight = [(a, b) for a, b in neighbours if b.start_mark.index == a.end_mark.index + 1]
    if len(tight) == len(neighbours):
        return
    is_a_series = any(first[1] is second[0] for first, second in pairwise(tight))  # 1,2,3
    for one, other in tight:
        if not (_is_plain(one) and _is_plain(other) and one.value[-1:].isdigit()):
            continue
        if re.match(r"\d{3}(?!\d)" if is_a_series else r"\d", other.value):
            raise InspectorError(
                f"Line {one.start_mark.line + 1}: inside [ ], a comma parts two items, so "
                f"{one.value:.30},{other.value:.30} would be two. {_IN_QUOTES}, or put a space "
                "after the comma."
            )


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_str(self, data: str) -> Any:
        style = "|" if "\n" in data else None
        plain = self.represent_scalar(f"{_TAG}str", data, style)
        if "\x85" in data or re.fullmatch(_SCALARS["float"], data):  # would not read back
            plain.style = '"'
        return plain

    def represent_dict(self, data: Any) -> Any:
        node = super().represent_dict(data)
        for key, value in node.value:
            if key.value in _PATTERN_KEYS and isinstance(value, ScalarNode) and value.style:
                value.style = '"'  # as a block, it would lose a last line break
        return node


for _name, _pattern in _SCALARS.items():
    _Loader.add_implicit_resolver(f"{_TAG}{_name}", re.compile(f"(?:{_pattern})$"), None)
_Dumper.add_representer(str, _Dumper.represent_str)
_Dumper.add_representer(dict, _Dumper.represent_dict)
_Dumper.add_representer(tuple, _Dumper.represent_list)


def parse_yaml(text: str) -> Any:
    try:
        return yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark
        place = f" at line {mark.line + 1}, column {mark.column + 1}" if mark else ""
        raise InspectorError(f"Not valid YAML{place}: {_cause(error, text)}") from error
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        raise InspectorError(
            f"Line {line} holds the control character U+{error.character:04X}. Remove it."
        ) from error


def _cause(error: yaml.MarkedYAMLError, text: str) -> str:
    """PyYAML tells its errors apart only by their text."""
    problem, context = error.problem or "", error.context or ""
    opened = error.context_mark.line + 1 if error.context_mark else 0
    line = text[: error.problem_mark.index].rpartition("\n")[2] if error.problem_mark else ""
    if "'\\t'" in problem:
        return "it has a tab. Use spaces."
    if re.search(r"(?m)^[ \t]*+(?:[\w$-]++:|-)?\xa0", text):
        return "a no-break space stands after a key or in an indent. Use plain spaces."
    if "'`'" in problem and not line.strip():
        return "it has a Markdown fence. Remove the lines with ```."
    if "another document" in problem:
        return "`---` starts a second document. Keep one in a file."
    if "unknown escape" in problem:
        return f'a backslash inside "double quotes" starts an escape. {_IN_QUOTES}.'
    if "quoted scalar" in context:
        return f"the quote at line {opened} is never closed."
    if "mapping values" in problem:
        return f"a colon and a space start a new key. {_IN_QUOTES}, or check the line's indent."
    if "flow" in context:
        return f"the bracket at line {opened} is not closed here. If it is text, put it in quotes."
    if "simple key" in context:
        return f"line {opened} has no `key:`. Indent it, if it goes on from the line before."
    if line.strip():
        return f"text that starts with a bracket, a quote or a sign is misread. {_IN_QUOTES}."
    return "the line's indent does not fit those above it."


def to_yaml(data: Any) -> str:
    return yaml.dump(data, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=100)
