"""The body and address of a curl command. Headers are skipped, and no file is read."""

import re

from inspector.core import files
from inspector.core.errors import InspectorError
from inspector.readers.requests.body import Sent
from inspector.readers.requests.shell import Bash, cmd_words

COMMAND = re.compile(r"(?m)(?:^|\|)[ \t]*+(?:[$>!%][ \t]*+)?(curl(?:\.exe)?)\s++(?!=)")
_DATA = re.compile(
    r"(?s)(?:--(?:data(?:-raw|-binary|-ascii)?|json)(?:=|$)|-[sSLkvifN]*d)(?P<attached>.*)"
)
_HEADERS = ("-H", "--header", "-u", "--user", "-b", "--cookie", "-e", "--referer", "-x", "--proxy")
_ADDRESS = re.compile(r"https?://|[\w.-]+:\d|localhost|api\.|\$")


def read_curl(text: str) -> Sent:
    found = list(COMMAND.finditer(text))
    notes = ("Only the first curl command is read.",) if len(found) > 1 else ()
    from_curl = text[found[0].start(1) :]
    if re.search(r'\^[ \t]*\n|\s\^"', from_curl) and not re.search(r"\s\$?'", from_curl[:200]):
        return _sent(cmd_words(from_curl), None, notes)
    try:
        return _read_bash(text, notes)
    except InspectorError as error:
        try:  # a one-line cmd command looks like bash, but keeps its backslashes
            return _sent(cmd_words(from_curl), None, notes)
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
    feeds_it = bash and (file in ("-", "/dev/stdin") or file in bash.heredoc_line)
    if bash and feeds_it and (text := bash.heredoc) is not None:
        return text
    raise InspectorError(
        "The curl command takes its body from a file or a pipe (-d @...), and no file is read. "
        "Paste the JSON itself."
    )
