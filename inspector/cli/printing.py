"""CSV on standard output."""

import codecs
import os
import stat
import sys
from contextlib import suppress

import click


def echo_csv(text: str) -> None:
    """A new file keeps the byte order mark, for Excel. A program at a pipe would trip on it."""
    data = text.encode()
    click.echo(data if _is_empty_file() else data.removeprefix(codecs.BOM_UTF8), nl=False)


def _is_empty_file() -> bool:
    with suppress(OSError, ValueError):  # a notebook's output has no descriptor
        status = os.fstat(sys.stdout.fileno())
        return stat.S_ISREG(status.st_mode) and not status.st_size
    return False
