"""Spellings that lose nothing, and differences that no reading of words could explain."""

from decimal import Decimal
from functools import lru_cache

from inspector.diagnosis.values.kinds import UNKNOWN, Comparison, Cues, different, same
from inspector.diagnosis.values.wording import is_nothing, pattern, split_words, unaccented, words

_ADDRESS = r"[^\s@]+@[^\s@]+|\w+://\S+|www\.\S+"
_PROSE = r"[\p{L}\p{M}\s_,.;:!?'\"()&/、。-]+"
# One letter fits too many words, so on these scales it stands for these words alone.
_SCALES = (
    ("small", "medium", "large"),
    ("low", "medium", "high"),
    ("male", "female", "man", "woman"),
    ("north", "south", "east", "west"),
    ("left", "right"),
    ("debit", "credit"),
)
_CASE_SENSITIVE = ("password", "passcode", "secret", "token", "path")
_HANDLES = ("user", "username", "handle", "login", "slug", "host", "hostname", "branch")
_NUMBER = r"\p{Sc}?(\d{1,12}(?:\.\d{1,6})?)"
_BANDS = (
    rf"{_NUMBER}[ _]?(?:-|_|to)[ _]?{_NUMBER}",
    rf"(?:>=?|over|above|more.than)[ _]?{_NUMBER}()",
    rf"{_NUMBER}[ _]?(?:\+|plus|or.more|and.over)()",
    rf"()(?:<=?|under|below|less.than|up.to)[ _]?{_NUMBER}",
)


def is_address(text: str) -> bool:
    return len(text) < 2000 and bool(pattern(_ADDRESS).fullmatch(text))


@lru_cache(maxsize=4096)
def _joined(text: str) -> str:
    """Without the separators between words. Those between digits stay, and so does a minus."""
    if pattern(r"(?i)([0-9a-f]{2}:){5}[0-9a-f]{2}").fullmatch(text):  # a MAC address
        text = text.replace(":", "-")
    text = pattern(r"(?<=\d)(?:[ _-]| - )(?=\d)").sub("\0", text.casefold())
    text = pattern(r"(?<=[\p{L}\p{M}\d])(?:[_-]++| - )(?=[\p{L}\d])").sub("", text)
    return text.replace(" ", "")


def _is_grouped(text: str) -> bool:
    """Whether a text is a long identifier, whose spaces and hyphens only help the eye."""
    if not pattern(r"[A-Za-z0-9]+([ -][A-Za-z0-9]+)*").fullmatch(text):
        return False
    if span := pattern(r"(\d+)-(\d+)").fullmatch(text):  # a range rises, unlike a ZIP+4
        return len(span[1]) > len(span[2]) and len(text) > 8
    is_prose = pattern(r"\p{Ll}{3}").search(text) and len(text) < 32
    length = len(pattern(r"[ -]").sub("", text))
    return not is_prose and length >= (6 if pattern(r"\p{L}").search(text) else 9)


def _is_verbatim(wanted: str, got: str, cues: Cues) -> bool:
    """Whether a machine will read the text as it stands, as it does a password or a file name."""
    if " " in wanted or " " in got:
        return False
    if wanted.casefold() == got.casefold():
        has_inner_capital = pattern(r"\p{Ll}[^\p{Ll}\n]*?\p{Lu}").search(wanted)
        is_mixed = has_inner_capital and pattern(r"\d").search(wanted)
        return bool(is_mixed) or cues.asks(*_CASE_SENSITIVE)
    is_run_together = got.islower() and not pattern(r"[_-]").search(got)
    return (
        is_run_together
        and bool(pattern(r"\p{Ll}[_-]\p{Ll}").search(wanted))
        and ("_" in wanted or "." in wanted or cues.asks(*_HANDLES))
    )


def lossless(wanted: str, got: str, cues: Cues) -> Comparison | None:
    """Both texts are `plain` already."""
    if wanted == got:
        return same("the same text")
    if is_address(wanted) or is_address(got):
        paths = {pattern(r"^(\w+://)?[^/]*/?").sub("", text) for text in (wanted, got)}
        is_same = wanted.lower().removesuffix("/") == got.lower().removesuffix("/")
        return same("the same address") if is_same and len(paths) == 1 else None
    if got not in cues.options and _is_verbatim(wanted, got, cues):
        return None
    if wanted.casefold() == got.casefold():
        return same("only letter case differs")
    if _joined(wanted) == _joined(got):
        return same("only separators differ")
    ungrouped = {_joined(text).replace("\0", "") for text in (wanted, got)}
    if len(ungrouped) == 1 and _is_grouped(wanted) and _is_grouped(got):
        return same("only grouping differs")
    versions = [pattern(r"[vV]?(\d+(?:\.\d+)+)").fullmatch(text) for text in (wanted, got)]
    if versions[0] and versions[1] and versions[0][1] == versions[1][1]:
        return same("the same version")
    if got in cues.options and _joined(wanted) in map(_joined, singular_and_plural(got)):
        return same("only the plural differs")
    return None


def singular_and_plural(option: str) -> set[str]:
    """What an option would be in the other number, by the regular rules of English."""
    word = option.lower()
    if not pattern(r".*\p{L}{3}").fullmatch(word) or word in ("new", "news", "http", "https"):
        return set()
    if pattern(r"(ss|us|x|ch|sh)$").search(word):
        return {word + "es"}
    if word.endswith("s"):
        return {word[:-1], pattern(r"ies$").sub("y", word), pattern(r"(?<=[sxh])es$").sub("", word)}
    return {word + "s", pattern(r"y$").sub("ies", word)}


def is_abbreviation(option: str, cues: Cues) -> bool:
    if option not in cues.options or not pattern(r"\p{L}{1,4}|\dX[LS]").fullmatch(option):
        return False
    lengths = {len(each) for each in cues.options if not is_nothing(each)}
    is_unspeakable = not pattern(r"[aeiouy]|\P{ASCII}").search(option.lower())
    return option.isupper() or is_unspeakable or max(lengths, default=0) <= 2 or lengths == {3}


def scale_words(cues: Cues) -> list[str]:
    """The words that the options stand for, if they are the letters of a well-known scale."""
    letters = {each.lower().lstrip("x23") for each in cues.options if len(each) <= 3} - {""}
    fitting = [scale for scale in _SCALES if len({word[0] for word in scale} & letters) >= 2]
    fitting.sort(key=lambda scale: -len({word[0] for word in scale} & letters))
    return list(fitting[0]) if fitting else []


def abbreviates(option: str, text: str, cues: Cues) -> bool:
    """By initials ("XL"), by a start ("PEND"), or by consonants ("DLVD")."""
    if not is_abbreviation(option, cues) or not pattern(r"[\p{L} _-]+").fullmatch(text):
        return False
    short = option.lower().replace("2x", "xx").replace("3x", "xxx")
    text = pattern(r"(?i)^(north|south)(?=east|west)").sub(r"\1 ", text)
    parts = [word for word in split_words(text) if word not in cues.key]
    scale = scale_words(cues)
    if not parts or (scale and len(short) == 1 and short in "".join(w[0] for w in scale)):
        return len(parts) == 1 and parts[0] in scale and parts[0][0] == short
    if len(parts) > 1:
        return short == "".join(map(_initial, parts))
    if len(parts[0]) <= len(short) + (len(short) > 1):  # "XL" is no word for "X"
        return False
    letters = iter(parts[0])
    is_telling = len(short) > 2 or short[1:] == parts[0][-1]
    is_contraction = is_telling and not pattern(r"[aeiou]").search(short, 1)
    is_within = short[0] == parts[0][0] and all(letter in letters for letter in short)
    return parts[0].startswith(short) or (is_contraction and is_within)


def _initial(word: str) -> str:
    if word == "extra":
        return "x"
    return word if set(word) == {"x"} else word[0]


def _is_contracted(short: str, option: str) -> bool:
    """Whether the input has the option in capitals and short: "CRIT", "DBG"."""
    if not pattern(r"[A-Z]{3,5}").fullmatch(short) or len(option) <= len(short):
        return False
    return abbreviates(short, option, Cues(options=(short,)))


def abbreviated(wanted: str, got: str, cues: Cues) -> Comparison | None:
    fitting = [option for option in cues.options if abbreviates(option, wanted, cues)]
    longest = [option for option in fitting if len(option) == max(map(len, fitting))]
    if got in longest:
        return same("an abbreviation") if len(longest) == 1 else UNKNOWN
    if not fitting and [o for o in cues.options if _is_contracted(wanted, o)] == [got]:
        return same("an abbreviation")
    parts = split_words(wanted)
    if len(parts) > 1 and parts[-1] in scale_words(cues) and abbreviates(got, parts[-1], cues):
        return different("a lost qualifier")
    return None


def band(text: str) -> tuple[Decimal, Decimal] | None:
    """The bounds of "18-24", "65+" or "under_18"."""
    for layout in _BANDS:
        if match := pattern(rf"(?i){layout}(?:[ _]\p{{L}}+)?").fullmatch(text):
            low, high = Decimal(match[1] or "-inf"), Decimal(match[2] or "inf")
            step = Decimal("1e-9")
            if pattern(r"(?i)>(?!=)|over|above|more").match(text):
                low += step
            if pattern(r"(?i)<(?!=)|under|below|less").match(text):
                high -= step
            return (low, high) if low < high else None
    return None


def is_prose(text: str, cues: Cues) -> bool:
    """Whether a text is made of words, as far as its shape can tell."""
    if not pattern(r"\p{L}").search(text) or is_address(text):
        return False
    if len(pattern(r"(?<!\S)\p{L}{2,}(?!\S)").findall(text)) >= 3:  # a sentence, whatever else
        return True
    if not pattern(_PROSE).fullmatch(text) or pattern(r"^[-/.]|-$|\w\.\p{Ll}{2}").search(text):
        return False
    if not text.isascii():
        return True
    if len(text) == 1 or not pattern(r"(?i)[aeiouy]").search(text):
        return False
    is_short = len(text) == 2 or (len(text) == 3 and text.isupper())
    return not is_short or any(len(each) > 3 and not is_nothing(each) for each in cues.options)


def lossy(wanted: str, got: str, cues: Cues) -> Comparison:
    """For two texts that nothing has joined. Accents are information: José is not Jose."""
    one, other = _joined(wanted), _joined(got)
    if one == other:
        return different("other letter case" if len(wanted) == len(got) else "a lost separator")
    if unaccented(one) == unaccented(other):
        return different("other accents")
    if not one.isascii() and one.encode("ascii", "ignore").decode() == other != "":
        return different("lost characters")
    if _digits_differ(wanted, got):
        return different("other digits")
    if len({pattern(r"^(https?://)?(www\.)?").sub("", text) for text in (wanted, got)}) == 1:
        return UNKNOWN  # usually one address, but not always
    are_prose = is_prose(wanted, cues) and is_prose(got, cues)
    if not are_prose and _letters(wanted) == _letters(got) and words(wanted) != words(got):
        return different("other symbols")
    if _is_cut(wanted, got, cues):
        return different("a text cut short")
    if _is_code(wanted, cues) and _is_code(got, cues) and _are_alike(wanted, got):
        return different("another address" if is_address(wanted) else "another code")
    return UNKNOWN


def _digits_differ(wanted: str, got: str) -> bool:
    """Words may stand for digits that only the other text has: "early May 2024", "2024-05"."""
    ones, others = (sorted(pattern(r"\d+").findall(text)) for text in (wanted, got))
    if not ones or not others or ones == others:
        return False
    is_kept = {run.lstrip("0") for run in ones} <= {run.lstrip("0") for run in others}
    return not (is_kept and pattern(r"\p{L}{3}[., ]+\d|\d[., ]+\p{L}{3}").search(wanted))


def _letters(text: str) -> str:
    return pattern(r"[^\p{L}\d]").sub("", text.casefold())


def _is_cut(wanted: str, got: str, cues: Cues) -> bool:
    """In mid-word. An option is whole by definition: "refund" may mean "refunded"."""
    short, long = sorted((wanted.casefold(), got.casefold()), key=len)
    if got in cues.options or not short or not long.startswith(short):
        return False
    return bool(pattern(r"[\p{Latin}\p{Cyrillic}\p{Greek}]{2}|\d\d").match(long, len(short) - 1))


def _is_code(text: str, cues: Cues) -> bool:
    return not is_prose(text, cues) and not pattern(r"\p{L}{3} | \p{L}{3}").search(text.lower())


def _are_alike(wanted: str, got: str) -> bool:
    """Whether two codes are of one notation. ">=" may well be "GTE", and "Q1 2024" "2024-Q1"."""
    if sorted(words(wanted)) == sorted(words(got)) and words(wanted) != words(got):
        return False
    if bool(_letters(wanted)) != bool(_letters(got)):
        return False
    spelled_out = pattern(r"[+#]$").search(wanted) and len(_letters(got)) > len(_letters(wanted))
    return not spelled_out and wanted[:1].isdigit() == got[:1].isdigit()
