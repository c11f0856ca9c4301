import datetime
import io

import openpyxl
import pytest

from inspector import Case, InspectorError
from inspector.readers.excel import shown
from inspector.readers.table import read_inputs
from inspector.suite.template import filled_texts, placeholders

CLEAN = 'id,note,price\n007,"Café, 2 kg",2.50\n008,NA,1e3\n'
CELLS = [["007", "Café, 2 kg", "2.50"], ["008", "NA", "1e3"]]
JSON_LINES = """{"id": "007", "note": "Café, 2 kg", "price": 2.50}
{"id": "008", "note": "NA", "price": 1e3}
"""


def cells(data, needed=("note",)):
    rows = read_inputs(data, needed).rows
    assert [row.problem for row in rows] == [""] * len(rows)
    return [list(row.cells.values()) for row in rows]


def workbook(*sheets, formats=None):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    for place, form in (formats or {}).items():
        sheet[place].number_format = form
    book.save(data := io.BytesIO())
    return data.getvalue()


@pytest.mark.parametrize(
    "data",
    [
        CLEAN.encode(),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.replace("\n", "\r").encode(),
        "id;note;price\n007;Café, 2 kg;2.50\n008;NA;1e3",
        "sep=;\nid;note;price\n007;Café, 2 kg;2.50\n008;NA;1e3",
        "id\tnote\tprice\n007\tCafé, 2 kg\t2.50\n008\tNA\t1e3",
        'id, note, price\n007, "Café, 2 kg", 2.50\n008, NA, 1e3',
        CLEAN.replace("id,note,price", "ID, Note ,Price"),
        CLEAN.replace("\n", "\n\n,,\n"),
        f"Parcels, March\n\n{CLEAN}",
        f"Note,,\n{CLEAN}",
        f"Note\n{CLEAN}",
        f"Note,weights are in kg,\n,,\n{CLEAN}",
        f'"Parcels\n{CLEAN}',
        CLEAN.replace("id,note,price", '"Parcel\nid",note,"price\nin €"'),
        CLEAN.replace("\n", "\n,,€\n", 1),
        CLEAN.replace("\n008", "\nid,note,price\n008"),
        CLEAN.encode("cp1252"),
        f"```csv\n{CLEAN}```",
        JSON_LINES,
        f"# exported\n{JSON_LINES}".encode("utf-16"),
        "[" + JSON_LINES.replace("\n", ",", 1) + "]",
    ],
)
def test_cells_stay_as_typed_however_the_file_was_saved(data):
    assert cells(data) == CELLS


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-8-sig", "utf-16", "utf-16-le"])
@pytest.mark.parametrize("cell", ["Köln", "€", "é", "ß", "½ µm ±2°", "„Œuvre“ – ¿Añejo?", "ÅØÆ"])
def test_a_short_western_file_is_decoded_exactly(cell, encoding):
    inputs = read_inputs(f"note\n{cell}".encode(encoding), ["note"])
    assert inputs.rows[0].cells["note"] == cell
    assert ["Windows-1252" in note for note in inputs.notes] == [True] * (encoding == "cp1252")


@pytest.mark.parametrize(
    "table",
    [
        "Note;weights are in kg;;\nid;note;expected;x\n1;a;2;3\n",
        "Note;weights are in kg\nnote;expected\na;2\n",
        "note,kind\na,note\nb,other\n",
        "id,note,kind\n1,a,note\n2,b,other\n",
        "Note;weights in kg\nid;note\n1;a\n2;b\n",
        "note,tag,status\na,task,done\nb,note,expected\nc,task,done\n",
        "note,tag,status\na,note,Expected Friday\nc,task,done\n",
        "note\na\nLate, expected Monday\nThanks, all good\nSorry, no\n",
        "note,channel,Date of first contact\na,note,2024-01-01\nb,phone,2024-01-02\n",
        ",note,type\n0,a,note\n1,b,image\n2,c,audio\n",
    ],
)
def test_a_title_or_a_row_with_a_placeholders_word_is_no_header(table):
    assert read_inputs(table, ["note"]).rows[0].cells["note"] == "a"


@pytest.mark.parametrize(
    ("last", "count", "note"),
    [
        ("Total;;3,75", 2, "Left out, as a row of totals: line 4."),
        ("Total;;see the invoice", 2, "Left out, as a row of totals: line 4."),
        (";Summe:;3,75 kg", 2, "Left out, as a row of totals: line 4."),
        (";Total;9", 3, "Run, though it may be a row of totals: line 4."),
        (";Gesamtgewicht;3,75", 2, "Left out, as a row of totals: line 4."),
        ("2 boxes;Total;9", 3, "Run, though it may be a row of totals: line 4."),
        (";Subtotal;3,75\n3;c;1", 4, "Run, though it may be a row of totals: line 4."),
        (";Average;3,75\n3;c;1", 4, None),
        ("3;Total;", 3, "Run, though it may be a row of totals: line 4."),
        ("3;Total rubbish;", 3, None),
        (";Total: 3,75 EUR;3,75", 3, None),
        ("3;3;total", 3, None),
        ("3;Total loss;claim", 3, None),
        ("3;;3,75", 3, None),
    ],
)
def test_totals_are_left_out_and_a_real_row_is_not(last, count, note):
    inputs = read_inputs(f"id;note;expected\n1;a;2,5\n2;b;1,25\n{last}", ["note"])
    assert (len(inputs.rows), inputs.notes) == (count, (note,) if note else ())


def test_a_workbook_says_what_it_leaves_out_and_how_a_prompt_gets_a_number():
    table = [["Parcel\nid", "Weight\nkg", "expected"], [1, 2.5, "a"], ["Total"]]
    inputs = read_inputs(workbook([["Weight kg"], ["Read me"]], table), ["weight_kg"])
    assert [row.cells["Weight kg"] for row in inputs.rows] == ["2.5"]
    sheets, totals, spelling = inputs.notes
    assert sheets == "Only the sheet 'Sheet1' is read, and not 'Sheet'."
    assert totals.endswith("sheet row 3.")
    assert spelling.startswith("The prompt gets 'Weight kg' as in \"2.5\"")


def test_one_column_keeps_its_commas():
    assert cells("note\nTwo boxes, 3 kg\nnote, and more\nlast") == [
        ["Two boxes, 3 kg"], ["note, and more"], ["last"],
    ]  # fmt: skip


def test_a_code_block_in_a_cell_is_part_of_the_cell():
    cell = "Fix this:\n```python\nnote\nx = 1\n```\nthanks"
    assert cells(f'note,expected\n"{cell}",1\nd,2\n') == [[cell, "1"], ["d", "2"]]


def test_plain_tsv_keeps_its_quotes():
    assert cells('id\tnote\n1\t"Hi" she said') == [["1", '"Hi" she said']]


def test_a_workbook_reads_as_it_is_shown():
    table = [["Parcels"], [], ["id", "note", "day"], [7, 2.5, datetime.date(2024, 3, 5)]]
    data = workbook([["Read me"]], table, formats={"A4": "000", "B4": "0.00", "C4": "dd/mm/yyyy"})
    assert cells(data) == [["007", "2.50", "05/03/2024"]]
    assert cells(read_inputs(data, ["note"]).text) == cells(data)


@pytest.mark.parametrize(
    ("value", "form", "text"),
    [
        (0.1 + 0.2, "General", "0.3"),
        (123456789012, "General", "123456789012"),
        (2.75, "0", "2.75"),
        (1 / 3, "0.00", "0.33"),
        (0.125, "0.0%", "12.5%"),
        (-1250.5, '"$"#,##0.00', "-$1,250.50"),
        (3, "#,##0.00\\ [$€-407]", "3.00 €"),
        (True, "General", "TRUE"),
        (datetime.datetime(2024, 3, 5), "mm-dd-yy", "2024-03-05"),
        (datetime.datetime(2024, 3, 5, 14, 7), "d mmm yyyy h:mm AM/PM", "5 Mar 2024 2:07 PM"),
        (datetime.time(8, 10), "hh:mm", "08:10"),
    ],
)
def test_excel_formats(value, form, text):
    assert shown(value, form) == text


@pytest.mark.parametrize(
    ("data", "problem"),
    [
        ("id,note\n1,a\n2,b, c\n3,d", "Line 3 has 3 cells"),
        ("id,note\n1,a\n2\n3,d", "Line 3 has no cell for 'note'"),
        ('{"note": "a"}\n{"note": \n{"note": "d"}', "Line 2 is not valid JSON"),
    ],
)
def test_a_bad_row_stands_alone(data, problem):
    first, bad, last = read_inputs(data, ["note"]).rows
    assert (first.problem, last.problem, last.cells["note"]) == ("", "", "d")
    assert problem in bad.problem


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("Parcels\nid;text\n1;a", "no such column. Their columns are: id, text"),
        ("id,note\n", "a header, and no rows"),
        (b"", "empty"),
        ("note,note\na,b", "Two columns are named 'note'"),
        ('id,note\n1,"open\n2,b', "line 2 has a stray or unclosed quote"),
        (b"note\n\x81\x8d", "not UTF-8 or Windows-1252"),
        (b"\xef\xbb\xbfnote\nK\xf6ln", "not UTF-8 or Windows-1252"),
        ("Note;weights are in kg;\nid;text;expected\n1;a;2", "Their columns are: id, text"),
        ("Note;weights are in kg\nid;note\nx;a", "The header could be"),
        ("Note;weights are in kg;\nid;note;expected\n", "a header, and no rows"),
        (b"PK\x03\x04broken", "not an .xlsx workbook"),
        (workbook([["note"], ["=1+1"]]), "formula in A2 has no saved result"),
    ],
    ids=lambda value: value if isinstance(value, str) else "bytes",
)
def test_a_table_that_cannot_be_read_says_why(data, cause):
    with pytest.raises(InspectorError, match=cause):
        read_inputs(data, ["note"])


def test_a_cell_is_never_template_code():
    case = Case(system="{{ Order id }}", prompt='{{note}} as {{"a": 1}}')
    texts = filled_texts(case, {"note": r"{{order_id}} {% if %} \1 $x", "order_id": "007"})
    assert placeholders(case) == ["Order id", "note"]
    assert texts["prompt"] == r'{{order_id}} {% if %} \1 $x as {{"a": 1}}'
    assert texts["system"] == "007"
