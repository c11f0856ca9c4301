"""Labels a run by comparing its outputs with the planted facts. No verdict is read here."""

import json
import re
from dataclasses import dataclass
from decimal import Decimal

FAULT = "fault"
RIGHT = "right"
UNLABELLED = "unlabelled"
MISSING = object()


@dataclass(frozen=True)
class Fact:
    """One field: what it should hold, and how each constraint bounds it."""

    spellings: tuple  # every output that loses nothing, the document's own first
    tight: dict | None = None
    loose: dict | None = None
    is_target: bool = False
    arguable: tuple = ()  # neither plainly right nor plainly wrong, so never labelled
    case_matters: bool = False

    def is_(self, value):
        return any(same(spelling, value, self.case_matters) for spelling in self.spellings)

    def may_be(self, value):
        """Whether a reader could take the value for the fact, as in "Dr Ana Ruiz" or "4 kg"."""
        if any(same(spelling, value) for spelling in self.arguable):
            return True
        if self.case_matters or not isinstance(value, str):
            return False
        return any(words(str(spelling)) in words(value) for spelling in self.spellings)


@dataclass(frozen=True)
class Output:
    text: str
    valid: bool


def words(text):
    bare = (word.strip(".,;:") for word in text.casefold().split())
    return f" {' '.join(bare)} "


def same(spelling, value, case_matters=False):
    if value is MISSING or isinstance(value, dict):
        return False
    if isinstance(spelling, list) or isinstance(value, list):
        return same_items(spelling, value)
    if isinstance(spelling, bool | None) or isinstance(value, bool | None):
        return spelling is value
    written = str(value).strip()
    if not isinstance(spelling, str):
        is_numeral = re.fullmatch(r"[-+]?\d+(\.\d+)?([eE][-+]?\d{1,3})?", written)
        return bool(is_numeral) and Decimal(written) == Decimal(str(spelling))
    # A fact given as text is compared as text, since the zeros of 02134 count.
    if case_matters:
        return written == spelling
    return written.casefold() == spelling.casefold()


def same_items(spelling, value):
    if not (isinstance(spelling, list) and isinstance(value, list)):
        return False
    all_there = all(any(same(wanted, item) for item in value) for wanted in spelling)
    return all_there and len(spelling) == len(value)


def leaves(tree, route=()):
    """Each fact in a tree of dicts and lists, with the keys that lead to it."""
    if isinstance(tree, Fact):
        yield route, tree
        return
    children = tree.items() if isinstance(tree, dict) else enumerate(tree)
    for key, child in children:
        yield from leaves(child, (*route, key))


def value_at(value, route):
    for key in route:
        if not isinstance(value, list if isinstance(key, int) else dict):
            return MISSING
        try:
            value = value[key]
        except LookupError:
            return MISSING
    return value


def matches(tree, value):
    """Whether the value holds every fact of the tree, and nothing else."""
    if isinstance(tree, Fact):
        return tree.is_(value)
    if isinstance(tree, dict):
        same_keys = isinstance(value, dict) and value.keys() == tree.keys()
        return same_keys and all(matches(tree[key], value[key]) for key in tree)
    return (
        isinstance(value, list)
        and len(value) == len(tree)
        and all(map(matches, tree, value, strict=True))
    )


def read(pair, output):
    if "schema" not in pair.tight:
        return output.text
    try:
        return json.loads(output.text, parse_float=Decimal, strict=False)
    except ValueError:
        return MISSING


def lost_target(pair, tight):
    """Whether the tight output plainly lacks the target. Only then is a loose run needed."""
    route, fact = pair.target
    value = value_at(read(pair, tight), route)
    return not (fact.is_(value) or fact.may_be(value))


def label(pair, tight, loose=None):
    if tight.valid and matches(pair.facts, read(pair, tight)):
        return RIGHT
    if loose is None or not lost_target(pair, tight):
        return UNLABELLED
    route, fact = pair.target
    return FAULT if fact.is_(value_at(read(pair, loose), route)) else UNLABELLED
