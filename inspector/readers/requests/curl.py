"""The body and address of a curl command. Headers are skipped, and nothing is run or opened.

Its words are split here, since shlex knows neither `$'...'`, heredocs, variables nor Windows cmd.
"""

import re
from collections.abc import Iterator

from inspector.core import files
from inspector.core.errors import InspectorError
from inspector.readers.requests.body import MAX_CHARACTERS
from inspector.readers.sent import Sent

COMMAND = re.compile(r"(?m)(?:^|\|)[ \t]*+(?:[$>!%][ \t]*+)?(curl(?:\.exe)?)\s++(?!=)")
_DATA = re.compile(
    r"(?s)(?:--(?:data(?:-raw|-binary|-ascii)?|json)(?:=|$)|-[sSLkvifN]*d)(?P<attached>.*)"
)
_HEADERS = ("-H", "--header", "-u", "--user", "-b", "--cookie", "-e", "--referer", "-x", "--proxy")
_ADDRESS = re.compile(r"https?://|[\w.-]+:\d|localhost|api\.|\$")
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
        if not opening:
            return text
        closing = re.compile(rf"(?m)^[ \t]*{opening[3]}[ \t]*$").search(text, opening.end())
        if not closing:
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
                if pieces:
                    yield "".join(pieces)
                if kind == "end":
                    yield None
                pieces = []
            elif kind == "ansi":
                pieces.append(_ansi_text(piece[kind]))
            elif kind in ("double", "bare"):
                pieces.append(self._expanded(piece[kind], r'\\$`"'))
            elif kind != "joined":
                pieces.append(piece[kind])
        if pieces:
            yield "".join(pieces)
        yield None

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


def _cmd_words(text: str) -> list[str]:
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
            words[-1].append("\\" * slashes)
            if is_escaped:
                words[-1].append('"')
            if is_doubled:
                words[-1].append('"')
            quoted ^= bare_quotes == 1
        elif quoted or not match[0].isspace():
            words[-1].append(match[0])
        elif "\n" in match[0] or len(words) > MAX_WORDS:
            break
        else:
            words.append([])
    return ["".join(pieces) for pieces in words]


def read_curl(text: str) -> Sent:
    found = list(COMMAND.finditer(text))
    notes = ("Only the first curl command is read.",) if len(found) > 1 else ()
    from_curl = text[found[0].start(1) :]
    if re.search(r'\^[ \t]*\n|\s\^"', from_curl) and not re.search(r"\s\$?'", from_curl[:200]):
        return _sent(_cmd_words(from_curl), None, notes)
    try:
        return _read_bash(text, notes)
    except InspectorError as error:
        try:  # a one-line cmd command looks like bash, but keeps its backslashes
            return _sent(_cmd_words(from_curl), None, notes)
        except InspectorError:
            raise error from None


def _read_bash(text: str, notes: tuple[str, ...]) -> Sent:
    bash = Bash(text)
    for words in bash.commands():
        if {"curl", "!curl", "curl.exe"} & set(words[:2]):
            return _sent(words, bash, notes)
    raise InspectorError("The curl command is inside a quote that starts before it.")


def _sent(words: list[str], bash: Bash | None, notes: tuple[str, ...]) -> Sent:
    url, data = "", []
    remaining = iter(words)
    for word in remaining:
        if option := _DATA.fullmatch(word):
            data.append(option["attached"] or next(remaining, ""))
        elif word in _HEADERS:
            next(remaining, None)
        elif url in ("", "$") and _ADDRESS.match(word):
            url = word
    if not data:
        raise InspectorError(
            "The curl command has no body: no -d, --data, --data-raw or --json. "
            "If it has several lines, each but the last must end with a backslash."
        )
    text = "".join(data)
    if text.startswith("@"):
        text = _heredoc(text[1:], bash)
    if not text.lstrip().startswith("{"):
        raise InspectorError("The curl command's body is not a JSON object. Check its quotes.")
    with files.naming("The curl command's body"):
        body = files.parse_data(text)
    if re.search(r"\$\{?[A-Z][A-Z_]{3}|\$\(", text):
        notes += ("The body seems to use shell variables, which stay as they are written.",)
    return Sent(body, url, notes=notes)


def _heredoc(file: str, bash: Bash | None) -> str:
    if bash and (file in ("-", "/dev/stdin") or file in bash.heredoc_line):
        text = bash.heredoc
        if text is not None:
            return text
    raise InspectorError(
        "The curl command takes its body from a file or a pipe (-d @...), and no file is read. "
        "Paste the JSON itself."
    )
