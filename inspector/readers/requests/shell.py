"""A shell command's words, by bash's quoting or by that of Windows cmd. Nothing is run.

shlex knows neither `$'...'`, heredocs, variables nor cmd.
"""

import re
from collections.abc import Iterator

from inspector.core.errors import InspectorError
from inspector.readers.requests.body import MAX_CHARACTERS

MAX_WORDS = 10_000
_VARIABLE = r"\$(?:\{(\w+)\}|([A-Za-z_]\w*))"
_PIECE = re.compile(
    r"""(?P<joined>[\\`][ \t]*\n)
    | (?P<end>[\n;|&]+) | (?P<space>[ \t\xa0]+)
    | '(?P<single>[^']*)'
    | \$'(?P<ansi>(?:[^'\\]+|\\.)*+)'
    | "(?P<double>(?:[^"\\]+|\\.)*+)"
    | \\(?P<escaped>.)
    | (?P<bare>(?:[^ \t\n\xa0'"\\;|&$`]+|\$(?!')|`(?![ \t]*\n))++)""",
    re.VERBOSE | re.DOTALL,
)
_HEREDOC = re.compile(r"""(\$\(\s?cat ?)?<<-? ?(['"\\]?)([A-Za-z_]\w{0,40})['"]?(.{0,500}+)\n""")
_ANSI_ESCAPE = re.compile(rb"\\(x[0-9a-fA-F]{1,2}|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|[0-7]{1,3}|.)")
_CONTROLS = dict(zip(b"abefnrtv\\'\"?", b"\a\b\x1b\f\n\r\t\v\\'\"?", strict=True))
_HEREDOC_NAME = "_heredoc"


class Bash:
    """The commands in a text. Variables that it sets are filled in, and others stay as written."""

    def __init__(self, text: str) -> None:
        self._variables: dict[str, str] = {}
        self._filled = 0
        self._heredoc: tuple[str, bool] | None = None
        self.heredoc_line = ""  # the command that the heredoc feeds
        self._text = self._without_heredoc(text)

    @property
    def heredoc(self) -> str | None:
        if self._heredoc is None:
            return None
        text, is_literal = self._heredoc
        return text if is_literal else self._expanded(text, r"\\$`", nested=True)

    def commands(self) -> Iterator[list[str]]:
        words: list[str] = []
        for count, word in enumerate(self._words()):
            if count > MAX_WORDS:
                raise InspectorError(f"The command has over {MAX_WORDS:,} words.")
            if word is not None:
                words.append(word)
                continue
            for assignment in words[1:] if words[:1] == ["export"] else words[:1]:
                name, is_set, value = assignment.partition("=")
                if is_set:
                    self._variables[name] = value
            yield words
            words = []

    def _without_heredoc(self, text: str) -> str:
        opening = _HEREDOC.search(text)
        pattern = opening and re.compile(rf"(?m)^[ \t]*{opening[3]}[ \t]*$")
        closing = pattern and opening and pattern.search(text, opening.end())
        if not opening or not closing:
            return text
        self._heredoc = text[opening.end() : closing.start()], bool(opening[2])
        before, after = text[: opening.start()], text[closing.end() :]
        self.heredoc_line = before.rpartition("\n")[2] + opening[4]
        if opening[1]:  # "$(cat <<EOF ... EOF)"
            return f"{before}${{{_HEREDOC_NAME}}}{after.lstrip().removeprefix(')')}"
        return before + opening[4] + after

    def _words(self) -> Iterator[str | None]:
        """None ends a command."""
        text, position = self._text + "\n", 0
        pieces: list[str] = []
        while position < len(text):
            if text[position] == "#" and not pieces:
                position = text.index("\n", position)
            if not (piece := _PIECE.match(text, position)):
                line = text.count("\n", 0, position) + 1
                raise InspectorError(
                    f"The quote at line {line} of the command is never closed. "
                    "Inside single quotes, write an apostrophe as '\\''."
                )
            position, kind = piece.end(), str(piece.lastgroup)
            if kind in ("end", "space"):
                yield from ["".join(pieces)] if pieces else []
                yield from [None] if kind == "end" else []
                pieces = []
            elif kind == "ansi":
                pieces.append(_ansi_text(piece[kind]))
            elif kind in ("double", "bare"):
                pieces.append(self._expanded(piece[kind], r'\\$`"'))
            elif kind != "joined":
                pieces.append(piece[kind])
        yield from ["".join(pieces), None] if pieces else [None]

    def _expanded(self, text: str, escapable: str, nested: bool = False) -> str:
        def fill(match: re.Match[str]) -> str:
            if match[1]:
                return match[1].strip("\n")
            name = match[2] or match[3]
            is_heredoc = name == _HEREDOC_NAME and not nested
            value = (self.heredoc or "") if is_heredoc else self._variables.get(name, match[0])
            self._filled += len(value)
            if self._filled > 2 * MAX_CHARACTERS:
                raise InspectorError("The command grows too large once variables are filled in.")
            return value

        return re.sub(rf"\\([{escapable}\n])|{_VARIABLE}", fill, text)


def _ansi_text(quoted: str) -> str:
    def unescape(match: re.Match[bytes]) -> bytes:
        code = match[1]
        if code[:1] in b"uU" and code[1:]:
            return chr(min(int(code[1:], 16), 0x10FFFF)).encode(errors="replace")
        if code[:1] == b"x" and code[1:]:
            return bytes([int(code[1:], 16)])
        if code[:1] in b"01234567":
            return bytes([int(code, 8) % 256])
        return bytes([_CONTROLS[code[0]]]) if code[0] in _CONTROLS else match[0]

    return _ANSI_ESCAPE.sub(unescape, quoted.encode(errors="replace")).decode(errors="replace")


def cmd_words(text: str) -> list[str]:
    """One command, split as a Windows program splits its command line."""
    if re.search(r'\s\^"', text):  # a browser's "Copy as cURL (cmd)" escapes every quote
        text = re.sub(r"\^(?:\n(\n)?|(.))", lambda match: match[1] or match[2] or "", text)
    else:
        text = re.sub(r"\^[ \t]*\n", "", text)
    words: list[list[str]] = [[]]
    quoted = False
    for match in re.finditer(r'(\\*+)("{1,2})|\\+|\s+|[^\s"\\]+', text):
        if match[2]:
            slashes, is_escaped = divmod(len(match[1]), 2)
            bare_quotes = len(match[2]) - is_escaped
            is_doubled = quoted and bare_quotes == 2
            words[-1].append("\\" * slashes + '"' * (is_escaped + is_doubled))
            quoted ^= bare_quotes == 1
        elif quoted or not match[0].isspace():
            words[-1].append(match[0])
        elif "\n" in match[0] or len(words) > MAX_WORDS:
            break
        else:
            words.append([])
    return ["".join(pieces) for pieces in words]
