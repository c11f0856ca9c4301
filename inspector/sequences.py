"""What the standard library lacks for sequences."""

from collections.abc import Iterable


def shared_length(*sequences: Iterable[object]) -> int:
    """How many items they all begin with."""
    count = 0
    for items in zip(*sequences, strict=False):
        if len(set(items)) > 1:
            break
        count += 1
    return count
