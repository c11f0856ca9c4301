"""GBNF in Lark's spelling, so that an output can be validated by a parser that is no engine."""

import re

_PART = re.compile(
    r"""\s+|\#.*|(?P<head>[\w-]+)\s*::=|(?P<name>[\w-]+)|"(?P<text>(?:[^"\\]|\\.)*)"
    |(?P<set>\[(?:[^\]\\]|\\.)*\]|\.)|\{\s*+(?P<low>\d++)\s*+(?P<comma>,)?\s*+(?P<high>\d*+)\s*\}
    |(?P<sign>[()|*+?])|(?P<other>.)""",
    re.VERBOSE,
)
_STRAY = {
    '"': 'has a `"` that is never closed',
    "[": "has a `[` that is never closed",
    "'": "has single quotes, and GBNF takes only double ones",
    "=": "has `=`, and GBNF defines a rule with `::=`",
    "\\": "has a `\\` outside quotes and brackets; GBNF spells a class like `[0-9]`",
}


def check_gbnf(grammar: str) -> None:
    """Raises ValueError with the line at fault, and the grammar's own names."""
    defined: set[str] = set()
    used: dict[str, re.Match[str]] = {}
    opened: list[re.Match[str]] = []
    after_item = False

    def fault(part: re.Match[str], what: str) -> ValueError:
        line = grammar.count("\n", 0, part.start()) + 1
        return ValueError(f"line {line} {what}")

    for part in (each for each in _PART.finditer(grammar) if each.lastgroup):
        if part["head"] and opened:
            break
        if part["head"] in defined:
            raise fault(part, f"defines the rule `{part['head']}` a second time")
        if part["other"]:
            raise fault(part, _STRAY.get(part[0], f"has a `{part[0]}`, which is not GBNF"))
        if part[0] == ")" and not opened:
            raise fault(part, "has a `)` that closes nothing")
        if (part["low"] or part[0] in ("*", "+", "?")) and not after_item:
            raise fault(part, f"has a `{part[0]}` with nothing before it to repeat")
        if part["high"] and int(part["high"]) < int(part["low"]):
            raise fault(part, f"has `{part[0]}`, whose least is above its most")
        if part["head"]:
            defined.add(part["head"])
        elif part["name"]:
            used.setdefault(part["name"], part)
        elif part[0] == "(":
            opened.append(part)
        elif part[0] == ")":
            opened.pop()
        after_item = not part["head"] and part[0] not in ("(", "|")
    if opened:
        raise fault(opened[-1], "has a `(` that is never closed")
    for name, part in used.items():
        if name not in defined:
            raise fault(part, f"uses the rule `{name}`, which is not defined")
    if "root" not in defined:
        raise ValueError("it has no rule named `root`, where GBNF starts")


def to_lark(grammar: str) -> str:
    check_gbnf(grammar)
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
    return " ".join(parts) + "\nempty:\n"
