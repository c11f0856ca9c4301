"""Expected values, as spreadsheets of any locale save them."""

import datetime
import io
import random
from decimal import Decimal
from pathlib import Path

import openpyxl
import pytest
from babel.dates import format_date
from babel.numbers import format_decimal

from inspector import InspectorError
from inspector.suite.gate import notes_before_running
from inspector.suite.plan import Pin
from inspector.suite.row_store import RowStore
from inspector.suite.standings import plans_of, read_result
from inspector.suite.suite import make_suite, parse_suite, suite_from_data

SAVED = Path(__file__).parent / "fixtures" / "saved"
FIELDS = {
    "kg": {"type": "number"},
    "day": {"type": "string", "format": "date"},
    "ok": {"type": "boolean"},
    "code": {"type": "string"},
}


def suite(table, **more):
    constraint = {} if {"choices", "schema"} & more.keys() else {"schema": {"properties": FIELDS}}
    return suite_from_data({"prompt": "{{note}}", "inputs": table, **constraint, **more}, None)


def column(name, cells, separator=";", other="", **more):
    rows = [["note", f"expected.{name}", "other"], *(["x", f'"{cell}"', other] for cell in cells)]
    return suite("".join(separator.join(row) + "\n" for row in rows), **more)


def values(suite):
    return [value for row in suite.answer_key.rows for value in row.values()]


def wrong(suite, *outputs):
    (plan,), pin = plans_of(suite), Pin("stamp", "outlines")
    for key, output in zip(plan.keys(pin), outputs, strict=True):
        RowStore().put(key, {"valid": True, "values": output})
    return [row.wrong for row in read_result(suite, pins=[pin]).base.rows]


@pytest.mark.parametrize("kind", ["csv", "xlsx"])
@pytest.mark.parametrize("locale", ["de-DE", "fr-FR", "en-US"])
def test_a_table_saved_by_libreoffice_gives_the_same_suite(locale, kind):
    saved = make_suite(SAVED / "suite.yaml", inputs=SAVED / f"{locale}.{kind}")
    plain = make_suite(SAVED / "suite.yaml")
    assert plans_of(saved)[0].keys(Pin()) == plans_of(plain)[0].keys(Pin())  # the same prompts
    assert values(saved) == [
        *("Köln", "2.75", "2024-03-15", "true"),
        *("Orléans", "1250.5", "2024-02-01", "false"),
        *("Gießen", "0.125", "2024-12-03", "false"),
        *("Oslo", "12", "2024-01-30", "true"),
    ]
    assert "Left out, as a row of totals" in saved.notes[-1]
    assert values(suite_from_data(parse_suite(saved.to_yaml()), None)) == values(saved)


@pytest.mark.parametrize(
    ("name", "cells", "settings", "typed"),
    [
        ("kg", ["2,750"], {}, ["2.75"]),
        ("kg", ["2.750", "0,125"], {}, ["2750", "0.125"]),
        ("kg", ["2,750", "2.5"], {}, ["2750", "2.5"]),
        ("kg", ["1 250,50", "1\xa0250,50", "-1\u202f250,50"], {}, ["1250.5"] * 2 + ["-1250.5"]),
        ("kg", ["1’250.50", "2.750", "1,5E+03"], {"locale": "de_CH"}, ["1250.5", "2.75", "1500"]),
        ("kg", ["2,750 kg", "2,125 €"], {}, ["2.7500 kg", "2.1250 €"]),
        ("kg", ["2.750"], {"other": "3,5"}, ["2750"]),
        ("kg", ["2.750"], {"separator": ","}, ["2.75"]),
        ("kg", ["2,750"], {"separator": ",", "other": "3.5"}, ["2750"]),
        ("kg", ["2,750"], {"separator": ",", "locale": "fr-FR"}, ["2.75"]),
        ("kg", ["2,750"], {"locale": "en_US"}, ["2750"]),
        ("day", ["01.02.2024"], {}, ["2024-02-01"]),
        ("day", ["01/02/2024", "15/03/2024"], {}, ["2024-02-01", "2024-03-15"]),
        ("day", ["1/2/24 14:30", "3/15/24"], {}, ["2024-01-02 14:30", "2024-03-15"]),
        ("day", ["01/02/2024"], {"other": "12/31/2023"}, ["2024-01-02"]),
        ("day", ["01/02/2024"], {"other": "2,5"}, ["2024-02-01"]),
        ("day", ["01/02/2024"], {"locale": "en_GB"}, ["2024-02-01"]),
        ("day", ["02/02/2024"], {}, ["2024-02-02"]),
        ("ok", ["WAHR", "VRAI", "1", "Yes"], {}, ["true"] * 4),
        ("ok", ["FALSCH", "faux", "0", "nein"], {}, ["false"] * 4),
        ("code", ["007", "555 123 456", "WAHR", "1"], {}, ["007", "555 123 456", "WAHR", "1"]),
        ("code", ["20-45-77", "11-02-03", "10.11.12"], {}, ["20-45-77", "11-02-03", "10.11.12"]),
        ("code", ["$1,200"], {"separator": ","}, ["$1,200"]),
        ("x", ["TRUE", "FAUX"], {"choices": ["true", "false"]}, ["true", "false"]),
        ("x", ["0,50", "1,000"], {"choices": ["0.5", "1,000"]}, ["0.5", "1,000"]),
    ],
)
def test_a_column_is_read_in_the_tables_convention(name, cells, settings, typed):
    assert values(column(name, cells, **settings)) == typed


@pytest.mark.parametrize(
    ("name", "cells", "settings", "readings"),
    [
        ("kg", ["2.750"], {}, "2.750 or 2750"),
        ("kg", ["2,750"], {"separator": ","}, "2750 or 2.750"),
        ("kg", ["2,750"], {"separator": "\t"}, "2750 or 2.750"),
        ("kg", ["2,750"], {"other": "1.2"}, "2750 or 2.750"),
        ("kg", ["2,750", "1.5", "1,5"], {}, "2750 or 2.750"),
        ("kg", ["2,750"], {"separator": ",", "other": "It weighs 2.75 kg"}, "2750 or 2.750"),
        ("day", ["01/02/2024"], {}, "2024-02-01 or 2024-01-02"),
    ],
)
def test_an_ambiguous_value_stops_the_suite(name, cells, settings, readings):
    message = f"Line 2: '{cells[0]}' in 'expected.{name}' could be {readings}. Set .*locale"
    with pytest.raises(InspectorError, match=message):
        notes_before_running(column(name, cells, **settings))


@pytest.mark.parametrize("locale", ["en_US", "en_GB", "de_DE", "de_CH", "fr_FR", "pt_BR", "pl_PL"])
def test_a_value_is_read_rightly_or_not_at_all(locale):
    chance = random.Random(locale)
    for _ in range(20):
        kg = Decimal(chance.randrange(10 ** chance.randint(1, 7))).scaleb(-chance.randint(0, 3))
        day = datetime.date(2024, 1, 1) + datetime.timedelta(chance.randrange(366))
        cells = format_decimal(kg, locale=locale), format_date(day, "short", locale=locale)
        table = "note\texpected.kg\texpected.day\nx\t{}\t{}\n".format(*cells)
        right = [format(kg.normalize(), "f"), str(day)]
        assert values(suite(table, locale=locale)) == right
        try:
            assert values(suite(table)) == right
        except InspectorError as error:
            assert "locale" in str(error)


@pytest.mark.parametrize(
    ("name", "cells", "settings", "note"),
    [
        ("kg", ["2,750"], {}, "Line 2: '2,750' in 'expected.kg' is read as 2.750"),
        ("kg", ["2.125", "2.5"], {"locale": "de"}, "read as 2125, as the locale de has it"),
        ("kg", ["3", "#DIV/0!"], {}, "Line 3: '#DIV/0!' in 'expected.kg' is not a number"),
        ("day", ["45366"], {}, "is not a date"),
        ("x", ["c"], {"choices": ["a", "b"]}, "is not one of the options"),
    ],
)
def test_a_doubt_is_noted(name, cells, settings, note):
    (noted,) = notes_before_running(column(name, cells, **settings))
    assert note in noted


def test_typed_cells_keep_their_values_in_any_locale():
    book = openpyxl.Workbook()
    book.active.append(["note", "expected.kg", "expected.day"])
    book.active.append(["x", 2.125, datetime.date(1955, 2, 1)])
    book.active.append(["y", 1250])
    book.active["B3"].number_format, book.active["C2"].number_format = "#,##0", "m/d/yy"
    book.save(data := io.BytesIO())
    assert values(suite(data.getvalue(), locale="de")) == ["2.125", "1955-02-01", "1250"]
    assert values(suite([{"note": "x", "expected.kg": 2.125}], locale="de")) == ["2.125"]

    book.active.append(["z", "2,750"])  # text, of which the number cells say nothing
    book.save(data := io.BytesIO())
    with pytest.raises(InspectorError, match="Sheet row 4: '2,750'"):
        values(suite(data.getvalue()))


def test_a_lost_decimal_comma_is_scored_as_wrong():
    table = "note;expected.kg;expected.code\n" + "".join(f"{n};2,750;2,750\n" for n in "abc")
    outputs = [(2750, "2750"), (2.75, "2.75"), (2.75, "2,750")]
    scored = wrong(suite(table), *({"$.kg": kg, "$.code": code} for kg, code in outputs))
    assert scored == [("$.kg", "$.code"), (), ()]


def test_a_unit_or_a_months_name_is_understood():
    table = "note;expected.kg;expected.day\na;2,750 kg;15 Mar 2024\nb;2,75;2024/03/15\n"
    assert wrong(suite(table), *[{"$.kg": 2.75, "$.day": "2024-03-15"}] * 2) == [(), ()]


@pytest.mark.parametrize("constraint", [{"choices": ["a", "b"]}, {"schema": {"enum": ["a", "b"]}}])
@pytest.mark.parametrize("answer", ["expected", "expected_label"])
def test_one_answer_has_one_column(constraint, answer):
    read = suite(f"note,{answer},expected_delivery\nx,a,Monday\n", **constraint)
    assert read.answer_key.rows == [{"$": "a"}]
    assert "'expected_delivery' names no field" in read.notes[0]


def test_columns_that_contend_for_a_value_are_refused():
    with pytest.raises(InspectorError, match="Name the right column 'expected'"):
        notes_before_running(suite("note,expected_a,expected_b\nx,a,b\n", choices=["a", "b"]))
    with pytest.raises(InspectorError, match=r"Line 2: .* two values of \$.kg"):
        notes_before_running(suite("note,expected.kg,Expected KG\nx,1,2\n"))


def test_the_notes_on_a_table_need_no_run():
    notes = notes_before_running(suite("id,note\n1, a\n2,b,c\n3,\n4,Ko\u0308ln\nTotal,\n"))
    assert [note.partition(". ")[0] for note in notes] == [
        "Left out, as a row of totals: line 6.",
        "The prompt gets an empty cell in row 3.",
        "The prompt gets a cell with spaces around it in row 1.",
        "The prompt gets accents as separate characters in row 4.",
        "Line 3 has 3 cells, and the header has 2",
    ]


@pytest.mark.parametrize(
    "more", [{"additionalProperties": {}}, {"required": ["b"]}, {"then": {"properties": {"b": {}}}}]
)
def test_an_accept_rule_may_name_a_key_from_beyond_the_properties(more):
    accepting = suite("note\nx\n", schema={"properties": {"a": {}}} | more, accept=[{"path": "b"}])
    assert notes_before_running(accepting) == []
