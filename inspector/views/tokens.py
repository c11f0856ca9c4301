"""Tokens and outputs as text that can be read, and that no terminal or spreadsheet acts on."""

import re
import unicodedata

from inspector.diagnosis.diagnosed import Diagnosed
from inspector.models.remote.output import LOST

_SIGNS = {" ": "␣", "\n": "⏎", "\t": "⇥", "\r": "␍"}
STOP = "■"
PART = "‹part›"  # of a character, whose bytes a server left out


def legible(piece: bytes) -> str:
    """Whitespace as signs, and the bytes of a partial character in hex: ‹E9 9B›."""
    text = piece.decode(errors="surrogateescape")
    text = re.sub(
        "[\udc80-\udcff]+",
        lambda run: f"‹{run[0].encode(errors='surrogateescape').hex(' ').upper()}›",
        text,
    )
    inside = re.split("(‹[0-9A-F ]+›)", text)
    return "".join(
        part if index % 2 else "".join(map(_sign, part)) for index, part in enumerate(inside)
    )


def _sign(character: str) -> str:
    invisible = unicodedata.category(character)[0] in "CZ"
    return _SIGNS.get(character) or (f"‹U+{ord(character):04X}›" if invisible else character)


def label(trace: Diagnosed, token: int) -> str:
    return piece_label(trace, trace.pieces[token]) or f"‹id {token}›"


def piece_label(trace: Diagnosed, piece: bytes) -> str:
    if trace.server is None:
        return legible(piece)
    return PART.join(map(legible, re.split(b"(?:%b)+" % LOST, piece))) or PART


def is_partial(trace: Diagnosed, token: int) -> bool:
    """On a server, which can neither spell such a token nor go on from it."""
    if trace.server is None or token in trace.special_tokens:
        return False
    return not trace.pieces[token] or "\ufffd" in trace.token_text(token)


def written_label(trace: Diagnosed, step: int) -> str:
    """The token that a step wrote, or a sign for the stop that ended the output."""
    ends = step == len(trace.steps) - 1 and trace.stop_reason == "stop"
    return STOP if ends else label(trace, trace.steps[step].token)


def shading(trace: Diagnosed) -> list[float]:
    """For each step, the blocked probability that deserves the eye: on content, in a value.

    A key is nearly always under pressure, so it counts only where there is a finding.
    """
    found = {finding.step for finding in trace.serious_findings}
    return [
        place.content_blocked if "value" in place.roles or index in found else 0.0
        for index, place in enumerate(trace.reading.places)
    ]


def inert(text: str) -> str:
    """Control and direction characters spelled out; line breaks and tabs stay."""
    hidden = "[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
    return re.sub(hidden, lambda found: f"‹U+{ord(found[0]):04X}›", text)
