"""A workbook's cells as the text that Excel shows: 7 under the format `000` is `007`."""

import datetime
import io
import re
import warnings
import zipfile
from decimal import ROUND_HALF_UP, Context, Decimal
from typing import Any

from inspector.core.errors import InspectorError

MAX_UNPACKED_BYTES = 300_000_000
MAX_CELLS = 5_000_000
LOCAL_DATES = ("mm-dd-yy", "m/d/yy h:mm")  # built in, and shown in each reader's own order
_LITERAL = r'"[^"]*"|\\.|\[[^\]]*\]|[_*].'
_DATE_PART = re.compile(rf"{_LITERAL}|am/pm|y+|m+|d+|h+|s+", re.IGNORECASE)


def sheets(data: bytes) -> list[list[list[str]]]:
    """The rows of each visible sheet."""
    import openpyxl

    try:
        parts = zipfile.ZipFile(io.BytesIO(data)).infolist()
        if sum(part.file_size for part in parts) > MAX_UNPACKED_BYTES:
            raise InspectorError(f"The workbook unpacks to over {MAX_UNPACKED_BYTES // 10**6} MB.")
        with warnings.catch_warnings(action="ignore"):  # about styles, which do not matter here
            results, formulas = (
                openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=computed)
                for computed in (True, False)
            )
            return [
                _rows(sheet, formulas[sheet.title])
                for sheet in results.worksheets
                if sheet.sheet_state == "visible"
            ]
    except InspectorError:
        raise
    except Exception as error:  # a damaged workbook fails in zipfile, the XML parser or openpyxl
        raise InspectorError("This is not an .xlsx workbook, or it is damaged.") from error


def _rows(sheet: Any, formulas: Any) -> list[list[str]]:
    rows, count = [], 0
    for each in (sheet, formulas):
        each.reset_dimensions()  # some programs write a wrong size, which would cut rows off
    for cells, sources in zip(sheet.iter_rows(), formulas.iter_rows(), strict=True):
        count += len(cells) + 1
        if count > MAX_CELLS:
            raise InspectorError(f"The sheet {sheet.title} has over {MAX_CELLS:,} cells.")
        for cell, source in zip(cells, sources, strict=True):
            if source.data_type == "f" and cell.value is None and cell.data_type != "str":
                raise InspectorError(
                    f"The formula in {source.coordinate} has no saved result. Open the workbook "
                    "in a spreadsheet program, and save it again."
                )
        rows.append([shown(cell.value, cell.number_format or "General") for cell in cells])
    return rows


def shown(value: Any, form: str) -> str:
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        return _number(value, form)
    if isinstance(value, datetime.date | datetime.time):
        return _moment(value, form)
    # Excel writes a control character, such as a carriage return, as _x000D_.
    text = re.sub(r"_x(00[01][\dA-F]|005F)_", lambda found: chr(int(found[1], 16)), str(value))
    return text.replace("\r\n", "\n")


def _number(value: float, form: str) -> str:
    """A format never rounds here: a digit that was typed is not dropped."""
    exact = Decimal(value if isinstance(value, int) else f"{value:.15g}")  # Excel keeps 15 digits
    around = rf"((?:{_LITERAL}|[^0#?.,\"\\\[_*])*)"
    parts = re.fullmatch(rf"{around}([#,]*0*|[#,0]*0)(?:\.(0*)#*)?{around}", form.split(";")[0])
    if not parts or not parts[2]:
        return f"{exact:f}"
    before, whole, decimals, after = parts.groups("")
    if "%" in re.sub(_LITERAL, "", after):
        exact *= 100
    places = max(len(decimals), -int(exact.normalize().as_tuple().exponent))
    if places > 9 >= len(decimals):  # no one typed this; it was computed
        places = len(decimals)
    size = abs(exact).quantize(Decimal(1).scaleb(-places), ROUND_HALF_UP, Context(prec=400))
    grouping = "," if "," in whole else ""
    digits, point, fraction = f"{size:{grouping}f}".partition(".")
    number = digits.zfill(whole.count("0")) + point + fraction
    sign = "-" if exact < 0 else ""
    return f"{sign}{_literals(before)}{number}{_literals(after)}".strip()


def _literals(form: str) -> str:
    def text(found: re.Match[str]) -> str:
        part = found[0]
        if part.startswith("[$"):  # a currency and its locale: [$€-407]
            return part[2:-1].partition("-")[0]
        if part[0] == '"':
            return part[1:-1]
        return part[1] if part[0] == "\\" else ""

    return re.sub(_LITERAL, text, form)


def _moment(value: datetime.date | datetime.time, form: str) -> str:
    if form in LOCAL_DATES or form.startswith(("[$-F", "[$-x-sys")) or form == "General":
        return str(value).removesuffix(" 00:00:00")
    form = form.split(";")[0]
    twelve_hours = "am/pm" in form.lower()

    def part(found: re.Match[str]) -> str:
        code = found[0].lower()
        if code[0] not in "aymdhs":
            return _literals(found[0])
        minutes = re.search(r"h\W*$", form[: found.start()], re.IGNORECASE) or re.match(
            r"\W*s", form[found.end() :], re.IGNORECASE
        )
        by_length = {
            "a": "p",
            "y": "yyY",
            "m": "M" if minutes else "mmbB",
            "d": "ddaA",
            "h": "I" if twelve_hours else "H",
            "s": "S",
        }[code[0]]
        text = value.strftime(f"%{by_length[: len(code)][-1]}")
        return text.removeprefix("0") if len(code) == 1 else text

    return _DATE_PART.sub(part, form)
