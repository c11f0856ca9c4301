"""Finding a text in a document, whatever its case, separators and Unicode forms."""

from array import array
from collections.abc import Iterator

from inspector.diagnosis.values.wording import ALNUM, EVERYDAY, LETTER, compatible, pattern

_OPERATOR = r"[<>=!≤≥≠&|]"


def _fold(text: str) -> str:
    return pattern(r"[\s_-]+").sub("", compatible(text).casefold())


class Letters:
    """A document without its separators, and where each of its characters came from."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._starts, self._ends = array("i"), array("i")
        pieces = []
        for match in pattern(r"([[!-~]--[_\-]]+)(?!\p{M})|[^\s_-]\p{M}*").finditer(text):
            start, end = match.span()
            if match[1]:
                pieces.append(match[0].lower())
                self._starts.extend(range(start, end))
                self._ends.extend(range(start + 1, end + 1))
            else:
                pieces.append(_fold(match[0]))
                self._starts.extend([start] * len(pieces[-1]))
                self._ends.extend([end] * len(pieces[-1]))
        self._folded = "".join(pieces)

    def find(self, value: str) -> Iterator[tuple[int, int]]:
        """Where the value stands whole: not inside a word, a number, an address or an operator."""
        needle = _fold(value)
        at = self._folded.find(needle) if needle else -1
        while at >= 0:
            start, end = self._starts[at], self._ends[at + len(needle) - 1]
            if value.startswith("-") and self._text[start - 1 : start] in ("-", "−"):
                start -= 1
            if value.endswith("-") and self._text[end : end + 1] in ("-", "−"):
                end += 1
            is_whole = _is_whole(self._text, start, end)
            if is_whole:
                yield start, end
            at = self._folded.find(needle, at + (len(needle) if is_whole else 1))


def _is_whole(text: str, start: int, end: int) -> bool:
    joined_before = (
        rf"(?<={ALNUM}){ALNUM}|(?<={ALNUM}[.@_]){ALNUM}(?<!\p{{Ll}}\.\p{{Lu}})|(?<=\d[,:])\d"
        rf"|(?<={_OPERATOR}){_OPERATOR}|(?<=\w[+-])[\w.+-]{{1,64}}@|(?<=\p{{L}}')\p{{L}}(?!\w)"
    )
    joined_after = (
        rf"(?<={ALNUM})(?:{ALNUM}|[.@_]{ALNUM}(?<!\p{{Ll}}\.\p{{Lu}}))|(?<=\d)[,:]\d"
        rf"|(?<={_OPERATOR}){_OPERATOR}|(?<={LETTER})[+#](?!\w)|(?<=\b\p{{L}}{{1,2}})[-−](?!\w)"
        r"|(?<=\+)\+"
    )
    return not pattern(joined_before).match(text, start) and not pattern(joined_after).match(
        text, end
    )


def stands_apart(text: str, start: int, end: int) -> bool:
    """Whether a span is an answer by itself, as in "Smoker: no", and no word of a sentence."""
    opens = pattern(r"(?<=(?:^|[\n:=(\[,;|?\t\"'`]|\b(?:is|was)) {0,3})").match(text, start)
    closes = pattern(r" {0,3}(?:$|[\r\n.,;!)\]}|\t\"'`])").match(text, end)
    return bool(opens and closes)


def is_meant(text: str, start: int, end: int, is_code: bool) -> bool:
    """Whether a code or a name is meant, and not the English word that is spelled like it."""
    span = text[start:end]
    if not (span.isascii() and span.isalpha()) or stands_apart(text, start, end):
        return True
    opens_sentence = pattern(r"(?<=(?:^|[.!?:\n\"])\s{0,3})\w+ \p{L}").match(text, start)
    if not is_code:
        is_proper = span[0].isupper() and not (span == "May" and opens_sentence)
        return is_proper or span.lower() not in EVERYDAY
    if not span.isupper():
        follows_digit = pattern(r"(?<=\d ?)").match(text, start)  # "20 usd"
        return len(span) > 2 and span.lower() not in EVERYDAY and bool(follows_digit)
    if span in ("A", "I"):
        return not opens_sentence and not pattern(r"I(?: \p{Ll}|')").match(text, start)
    shouts = pattern(r"\w+ \p{Lu}{2}|(?<=\p{Lu}{2} )")
    return span.lower() not in EVERYDAY or not shouts.match(text, start)
