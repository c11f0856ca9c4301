"""What a prompt says about one field."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from inspector.constraints.lookup import Lookup
from inspector.core.json_paths import JsonPath
from inspector.core.text import shared_start
from inspector.diagnosis.values import Field, Source, words
from inspector.records.case import Case

PREMISE_CHARACTERS = 700  # the entailment model was trained on short passages
CODE_CHARACTERS = 4
READ_CHARACTERS = 4000  # instructions stand at a prompt's two ends
_SENTENCE = re.compile(r"(?<=[.!?。])\s+|(?<!\s)[^\S\n]*+\n\s*")
_EXAMPLE = r"(?i:\be\.g\.|\bfor example\b),? [^\s,;)]{1,40}"
_GLOSS = r"""["']?(?P<gloss>[^\W\d_]+(?:[ -][^\W\d_]+){0,3}?)["']?"""
_QUESTION = re.compile(
    r"\b(?:which|what)\s+(?:(?:is|was|are|were)\s+(?:the|its|his|her|their)\s+)?"
    r"(?!is\b|was\b|are\b|were\b)(\w+(?: \w+(?=\?| of\b| for\b))?)",
    re.IGNORECASE,
)


def in_words(value: Any) -> str:
    """`billing_refund`, `billingRefund` and `BILLING_REFUND` as they would be said."""
    text = re.sub(r"(?<=[a-zA-Z][a-z])(?=[A-Z][a-z])|_", " ", str(value)).strip()
    if re.fullmatch(r"[a-z]+(-[a-z]+)+", text):
        text = text.replace("-", " ")
    is_identifier = text != str(value) or (text.isupper() and len(text) > 3)
    return text.lower() if is_identifier else text


def field_at(case: Case, lookup: Lookup, path: JsonPath) -> Field:
    key = next((name for name in reversed(path) if isinstance(name, str)), "")
    if not path and (asked := _QUESTION.findall(_ends(case.prompt))):
        key = asked[-1]
    listed = case.choices or lookup.options(path)
    described = [*lookup.settings(path, "description"), *_instructions(case, key)]
    return Field(
        key=key,
        options=tuple(each for each in listed if not isinstance(each, list | dict | None)),
        format=str(next(iter(lookup.settings(path, "format")), "")),
        description=" ".join(map(str, described)),
    )


def _ends(text: str) -> str:
    if len(text) <= 2 * READ_CHARACTERS:
        return text
    return f"{text[:READ_CHARACTERS]}\n{text[-READ_CHARACTERS:]}"


def _instructions(case: Case, key: str) -> list[str]:
    """Sentences such as "Give the amount in cents", which hold the key and no value."""
    name = in_words(key).lower()
    sentences = _SENTENCE.split(f"{_ends(case.system or '')}\n{_ends(case.prompt)}")
    return [
        sentence
        for sentence in sentences
        if name and name in in_words(sentence).lower() and not re.search(r"\d", sentence)
    ][-2:]


def without_instructions(source: Source, field: Field, lookup: Lookup, path: JsonPath) -> Source:
    """Lists of the options, the allowed range and examples of the form support no value."""
    source = source.without_options(field.options)
    lows, highs = lookup.settings(path, "minimum"), lookup.settings(path, "maximum")
    patterns = [_EXAMPLE]
    for low, high in zip(lows, highs, strict=False):
        bounds = (re.escape(str(bound).removesuffix(".0")) for bound in (low, high))
        patterns.append(r"(?<![\w.]){}(?: to | and | ?[-–] ?){}(?!\w)".format(*bounds))
    text = re.sub("|".join(patterns), lambda found: " " * len(found[0]), source.text)
    if len(field.options) > 2 and all(isinstance(each, str) for each in field.options):
        names = [re.compile(rf"(?<!\w){re.escape(str(each))}(?!\w)") for each in field.options]

        def blanked_if_a_legend(sentence: re.Match[str]) -> str:
            is_legend = all(name.search(sentence[0]) for name in names)
            return " " * len(sentence[0]) if is_legend else sentence[0]

        text = re.sub(r"(?:[^\n.!?]|[.!?](?=\S))+", blanked_if_a_legend, text)
    return source if text == source.text else Source(text)


def own_part(option: Any, options: Sequence[Any]) -> Any:
    """What tells an option from its siblings: "jpeg" of `image/jpeg`, "admin" of `ROLE_ADMIN`."""
    if option not in options or len(options) < 2 or not all(isinstance(o, str) for o in options):
        return option
    shared = re.match(r".*[-_.:/ ]", shared_start(options))
    rest = option[shared.end() :] if shared else option
    last = re.split(r"[/:.](?=\w)", rest)[-1]
    if sum(each.endswith(last) for each in options) == 1:
        rest = last
    return rest if re.search(r"[^\W\d]{3}", rest) else option


def legend_of(text: str, field: Field, code: Any) -> dict[Any, str]:
    """What each code stands for, where a text explains this one and another: `1 = low`."""
    codes = field.options or (range(10) if isinstance(code, int) else ())
    if isinstance(code, bool) or code not in codes or len(str(code)) > CODE_CHARACTERS:
        return {}
    known = {str(each): each for each in codes if len(str(each)) <= CODE_CHARACTERS}
    names = "|".join(map(re.escape, known))
    name = rf"""(?<![\w.,$-])["']?(?P<code>{names})(?!\w|[.,]\d)["']?"""
    # Weaker links are taken only among listed options, and then three entries are needed.
    links, least = r" ?= ?| means | for ", 2
    if field.options:
        links, least = rf"{links}| is |: | - | \(", min(len(known), 3)
    code_first = rf"{name}(?:{links}){_GLOSS}(?= ?(?:[,;.)\n]|\Z)| (?:and|or) )"
    gloss_first = rf"(?:(?<=[,:;(\n] )|(?<=[(\n])){_GLOSS}(?: ?= ?| \(){name}"
    for entry in (code_first, gloss_first):
        legend = {known[found["code"]]: found["gloss"] for found in re.finditer(entry, _ends(text))}
        are_distinct = len(set(legend.values())) == len(legend)
        if code in legend and are_distinct and len(legend) >= least:
            return legend
    return {}


def without_legend(source: Source, legend: Mapping[Any, str]) -> Source:
    def blank(found: re.Match[str]) -> str:
        return " " * len(found[0])

    text = source.text
    for code, gloss in legend.items():
        one, other = re.escape(str(code)), re.escape(gloss)
        text = re.sub(rf"\b(?:{one}\W++(?:\w++ \W*+)?{other}|{other}\W+{one})\b", blank, text)
    return Source(text)


def stated_values(source: Source, key: str) -> list[str]:
    """What follows the key where the input is a form: `Breakfast: no`, `"floor": null`."""
    if not (name := r"[ _-]?".join(map(re.escape, in_words(key).split()))):
        return []
    entry = rf"""(?i)\b{name}["']?[ \t]?[:=][ \t]*+((?:[^\n;|.}}]|\.(?=\w)){{1,120}}+)"""
    next_entry = r"""(?:,\s*["']?[^\W\d][\w ]{0,30}["']? ?:|,? +\w+=| {2,}|\t)"""
    values = (re.split(next_entry, value)[0] for value in re.findall(entry, source.text))
    return [bare for value in values if (bare := value.strip().strip("\"',"))]


def premise_of(source: Source, about: list[Any]) -> str:
    """The input, or of a long one the sentences that share the most words with `about`."""
    parts = _SENTENCE.split(source.text)
    sentences = [" ".join(each.split()) for each in parts if re.search(r"\w", each)]
    sentences = [each if each[-1] in '.!?。"' else f"{each}." for each in sentences]
    if sum(map(len, sentences)) <= PREMISE_CHARACTERS:
        return " ".join(sentences)
    sought = {word for each in about for word in words(in_words(each))}

    def rank(index: int) -> tuple[int, int]:
        lower = sentences[index].casefold()
        return sum(word in lower for word in sought), index

    kept, room = [], PREMISE_CHARACTERS
    for index in sorted(range(len(sentences)), key=rank, reverse=True):
        kept.append(index)
        if (room := room - len(sentences[index])) <= 0:
            break
    return " ".join(sentences[index][:PREMISE_CHARACTERS] for index in sorted(kept))


def asks_for_key(case: Case, key: str, beside: Sequence[str]) -> bool:
    """Whether the prompt names a key as one: after "keys", in quotes, or in a row with others."""
    if not key:
        return False
    name, text = re.escape(key), f"{_ends(case.system or '')}\n{_ends(case.prompt)}"
    asking = [rf"\b(keys?|fields?)\b[^.\n]{{0,300}}\b{name}\b", rf"""["'`]{name}["'`]"""]
    if others := "|".join(map(re.escape, beside[:50])):
        joined = r"(?:,|,? (?:and|und|et|en|e|y|i|och|og|ve|и)) "
        end = r"\b(?! ?[:=])"
        asking += [rf"\b(?:{others}){joined}{name}{end}", rf"\b{name}{joined}(?:{others}){end}"]
    return any(re.search(each, text) for each in asking)


def asks_to_round(case: Case) -> bool:
    text = f"{_ends(case.system or '')}\n{_ends(case.prompt)}"
    return bool(re.search(r"(?i)\b(rounded|round (it|to|up|down|off|the)|nearest)\b", text))


def tells(case: Case, texts: list[Any]) -> bool:
    """Whether the model reads each of these. No server shows it the constraint."""
    read = " ".join(in_words(message.content).casefold() for message in case.messages)
    return all(
        re.search(rf"(?<!\w){re.escape(in_words(text).casefold())}(?!\w)", read) for text in texts
    )
