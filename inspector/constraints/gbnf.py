"""GBNF in Lark's spelling, so that an output can be validated by a parser that is no engine."""

import re

_PART = re.compile(
    r"""\s+|\#.*|(?P<head>[\w-]+)\s*::=|(?P<name>[\w-]+)|"(?P<text>(?:[^"\\]|\\.)*)"
    |(?P<set>\[(?:[^\]\\]|\\.)*\]|\.)|\{\s*(?P<low>\d+)\s*(?P<comma>,)?\s*(?P<high>\d*)\s*\}
    |(?P<sign>[()|*+?])|(?P<other>.)""",
    re.VERBOSE,
)


def to_lark(grammar: str) -> str:
    names = {"root": "start"}
    parts: list[str] = []
    opened: list[int] = []

    def rule(name: str) -> str:
        return names.setdefault(name, f"rule{len(names)}")

    for part in _PART.finditer(grammar):
        if part["head"]:
            parts.append(f"\n{rule(part['head'])}:")
        elif part["name"]:
            parts.append(rule(part["name"]))
        elif part["text"] is not None:
            escaped = re.sub(r"(\\.)|[^\w\s]", lambda c: c[1] or f"\\{c[0]}", part["text"])
            parts.append(f"/{escaped}/" if escaped else "empty")
        elif part["set"]:
            parts.append("/" + re.sub(r"(\\.)|/", lambda c: c[1] or r"\/", part["set"]) + "/s")
        elif part["low"]:
            atom, low = parts.pop(), part["low"]
            endless = f" {atom}*" if part["comma"] and not part["high"] else ""
            parts.append(f"({atom}~{low}..{part['high'] or low}{endless})")
        elif part["sign"] == "(":
            opened.append(len(parts))
        elif part["sign"] == ")":
            start = opened.pop()
            parts[start:] = [f"({' '.join(parts[start:])})"]
        elif part["sign"]:
            parts.append("|" if part["sign"] == "|" else f"({parts.pop()}{part['sign']})")
        elif part["other"]:
            raise ValueError(f"{part['other']!r} is not GBNF")
    return " ".join(parts) + "\nempty:\n"
