"""A workbook's cells as the text that Excel shows: 7 under the format `000` is `007`."""

import datetime
import io
import re
import warnings
import zipfile
from decimal import ROUND_HALF_UP, Context, Decimal
from typing import Any, NamedTuple

from inspector.core.errors import InspectorError

MAX_UNPACKED_BYTES = 300_000_000
MAX_CELLS = 5_000_000
LOCAL_DATES = ("mm-dd-yy", "m/d/yy h:mm")  # built in, and shown in each reader's own order
_LITERAL = r'"[^"]*"|\\.|\[[^\]\[]*\]|[_*].'
_DATE_PART = re.compile(rf"{_LITERAL}|am/pm|y+|m+|d+|h+|s+", re.IGNORECASE)


class Cell(NamedTuple):
    shown: str
    exact: str  # the same, spelled so that every locale reads it alike
    is_local: bool  # a spreadsheet's language decides how it is shown


class Sheet(NamedTuple):
    title: str
    rows: list[list[Cell]]


def sheets(data: bytes) -> list[Sheet]:
    """Those that are visible and have rows."""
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
                Sheet(sheet.title, rows)
                for sheet in results.worksheets
                if sheet.sheet_state == "visible" and (rows := _rows(sheet, formulas[sheet.title]))
            ]
    except InspectorError:
        raise
    except Exception as error:  # a damaged workbook fails in zipfile, the XML parser or openpyxl
        raise InspectorError("This is not an .xlsx workbook, or it is damaged.") from error


def _rows(sheet: Any, formulas: Any) -> list[list[Cell]]:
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
        rows.append([_cell(cell.value, cell.number_format or "General") for cell in cells])
    return rows


def _cell(value: Any, form: str) -> Cell:
    text = shown(value, form)
    if isinstance(value, bool):
        return Cell(text, text, True)
    if isinstance(value, int | float):
        exact = _number(value, form, exact=True)
        return Cell(text, exact, bool(re.search(r"\d[.,]\d", text)))
    if isinstance(value, datetime.date):
        codes = set(re.sub(_LITERAL, "", form.lower()))
        iso = "yyyy-mm-dd hh:mm:ss" if "h" in codes else "yyyy-mm-dd"
        exact = _moment(value, iso) if codes >= {"d", "y"} else text
        return Cell(text, exact, _is_local_date(form) or "/" in form or "mmm" in form.lower())
    return Cell(text, text, False)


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
    return re.sub(r"\r\n?", "\n", text)


def _number(value: float, form: str, exact: bool = False) -> str:
    """A format never rounds here: a digit that was typed is not dropped."""
    number = Decimal(value if isinstance(value, int) else f"{value:.15g}")  # Excel keeps 15 digits
    around = rf"((?:{_LITERAL}|[^0#?.,\"\\\[_*])*)"
    parts = re.fullmatch(rf"{around}([#,]*0*|[#,0]*0)(?:\.(0*)#*)?{around}", form.split(";")[0])
    before, whole, decimals, after = parts.groups("") if parts and parts[2] else ("", "", "", "")
    if "%" in re.sub(_LITERAL, "", after):
        number *= 100
    places = max(len(decimals), -int(number.normalize().as_tuple().exponent))
    if whole and places > 9 >= len(decimals):  # no one typed this; it was computed
        places = len(decimals)
    if exact and places == 3:  # 2.125 is over two thousand in German
        places = 4
    size = abs(number).quantize(Decimal(1).scaleb(-places), ROUND_HALF_UP, Context(prec=400))
    grouping = "," if "," in whole and not exact else ""
    digits, point, fraction = f"{size:{grouping}f}".partition(".")
    text = digits.zfill(whole.count("0")) + point + fraction
    sign = "-" if number < 0 else ""
    return f"{sign}{_literals(before)}{text}{_literals(after)}".strip()


def _literals(form: str) -> str:
    def text(found: re.Match[str]) -> str:
        part = found[0]
        if part.startswith("[$"):  # a currency and its locale: [$€-407]
            return part[2:-1].partition("-")[0]
        if part[0] == '"':
            return part[1:-1]
        return part[1] if part[0] == "\\" else ""

    return re.sub(_LITERAL, text, form)


def _is_local_date(form: str) -> bool:
    return form in LOCAL_DATES or form.startswith(("[$-F", "[$-x-sys")) or form == "General"


def _moment(value: datetime.date | datetime.time, form: str) -> str:
    if _is_local_date(form):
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
