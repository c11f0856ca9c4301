import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from inspector.diagnosis.values import Field, Source

SIZES = Field("size", ("S", "M", "L", "XL"))
TERMS = ("net_15", "net_30", "due_on_receipt", None)


def texts(mentions):
    return [each.text for each in mentions]


def field_of(field):
    return Field(field) if isinstance(field, str) else field


@pytest.mark.parametrize(
    ("text", "value", "field", "expected"),
    [
        ("Ship it to Germany, please.", "DE", "", "Germany"),
        ("Total: $34.16.", 3416, "total_cents", "$34.16"),
        ("The Hotel charges $1,250.50 for it", 1250.5, "", "$1,250.50"),
        ("It is for 2.75 nights.", "2.75 nights", "", "2.75 nights"),
        ("It weighs 2.75 kg.", 2750, "weight_g", "2.75 kg"),
        ("Preis 12,50 für 1.250 Stück", 1250, "", "1.250"),
        ("Due March 7, 2024 at 3 pm.", "2024-03-07", "", "March 7, 2024"),
        ("Due March 7, 2024 at 3 pm.", "15:00", "", "3 pm"),
        ("Due March 7, 2024.", 2024, "year", "March 7, 2024"),
        ("Open 09:00-11:00", "11:00", "", "11:00"),
        ("Terms: Net 30", "net_30", "", "Net 30"),
        ("I'd like a large latte, lots of foam", "L", SIZES, "large"),
        ("Send three boxes.", 3, "", "three"),
        ("For 3-5 players", 5, "", "5"),
        ("It is 5 below zero.", -5, "", "5 below zero"),
        ("It was minus 5 there.", -5, "", "minus 5"),
        ("Maria (34) called", 34, "", "(34)"),
        ("12 Old Kensington Park Road", "Old Kensington", "", "Old Kensington"),
        ("窗外正在下雨", "下雨", "", "下雨"),
        ("Jose\u0301 is here", "José", "", "Jose\u0301"),
        ("if x ≥ 3", ">=", "", "≥"),
        ("She got an A in maths", "A", "", "A"),
        ("Blood group A-.", "A-", "", "A-"),
        ("Sent to the US today", "US", "country", "US"),
        ("Call (415) 555-0123.", "+14155550123", "", "(415) 555-0123"),
        ("Card 4111 1111 1111 1111.", "4111111111111111", "", "4111 1111 1111 1111"),
        ("It costs €45", "EUR", "", "€"),
        ("It weighs 5kg", "kg", "unit", "kg"),
        ("Smoker: no", False, "", "no"),
        ("Fax: N/A", None, "", "N/A"),
        ("On the 2nd floor.", "2nd floor", "", "2nd floor"),
        ("BP 120/80", 80, "", "80"),
        ("2,Gadget,10,199", 199, "", "199"),
        ("Salary 60-80k", 60000, "", "60"),
        ("Box of 30x20x10 cm", 200, "width_mm", "20"),
        ("From 2-3pm", "14:00", "", "2"),
        ("Stay March 3-7, 2024", "2024-03-07", "", "7"),
        ("会議は午後3時から", "15:00", "", "午後3時"),
        ("It takes half an hour", 30, "minutes", "half an hour"),
        ("Net loss $(35.2) million", -35200000, "", "$(35.2) million"),
    ],
)
def test_a_mention(text, value, field, expected):
    assert texts(Source(text).mentions(value, field_of(field))) == [expected]


@pytest.mark.parametrize(
    ("text", "values", "field"),
    [
        ("It weighs 2.75 kg", [2, 75, 275, "275", "", None], ""),
        ("It is -5 outside", [5, "5"], ""),
        ("The Hotel", ["Hot"], ""),
        ("It costs €45", ["$45"], ""),
        ("x >= 3", [">", "="], ""),
        ("Write to jo.ann@x.com or jo-ann@x.com", ["ann@x.com", "joann@x.com"], ""),
        ("A pupil got a grade of A-.", ["A"], ""),
        ("It is in the box for us, no doubt", ["IN", "US", "IT", "no", False], ""),
        ("MADE IN CHINA", ["IN"], "country"),
        ("At 10:00+05:30", ["10:00Z", "10:00", "05:30", 10], ""),
        ("About 1.2 million", [1.2], ""),
        ("Due March 7, 2024", [7, 2024, 3, "2024-03-01"], "quantity"),
        ("An extra large latte, lots of foam", ["L", "M"], SIZES),
        ("Payment is due on delivery, once only", [2, 10, 11], ""),
        ("Charleston, West Virginia", ["VA", "Virginia"], "state"),
        ("Written in C++", ["C"], ""),
        ("Balance: (1,250.00)", [1250], ""),
        ("ZIP 02139", [2139], ""),
        ("March 7, 2024 at 3 pm", ["2024-03-07T00:00:00", 3], ""),
        ("The turkey was dry.", ["TR"], "country"),
    ],
)
def test_no_mention(text, values, field):
    assert [each for each in values if Source(text).mentions(each, field_of(field))] == []


@pytest.mark.parametrize(
    ("text", "value", "expected"),
    [
        ("Pay CHF 20 in all", "GBP", ["CHF"]),
        ("From Austria to Germany", "DE", ["Austria"]),
        ("Sent 1 May 2024, due 2024-06-01 at 10:00", "2024-06-01", ["1 May 2024"]),
        ("2 boxes of 2.75 kg", 2, ["2.75 kg"]),
        ("Green and blue", "red", []),
    ],
)
def test_rivals(text, value, expected):
    assert texts(Source(text).rivals(value)) == expected


@pytest.mark.parametrize(
    ("listing", "options"),
    [
        ("(net_15, net_30, due_on_receipt or null)", TERMS),
        ('["net_15", "net_30", "due_on_receipt"]', TERMS),
        ("\n- net_15: 15 days\n- net_30: not net_15, but 30\n- due_on_receipt: now", TERMS),
        ("one of: S, M, L", ("S", "M", "L")),
        ("S (small), M (medium) or L (large)", ("S", "M", "L")),
        ("S = small, M = medium, L = large", ("S", "M", "L")),
        ("small, medium or large", ("S", "M", "L")),
        ("Germany (DE), France (FR)", ("DE", "FR")),
        ("yes or no", ("yes", "no")),
        ("USD/EUR/GBP", ("USD", "EUR", "GBP")),
        ("from 1 to 5", (1, 2, 3, 4, 5)),
    ],
)
def test_a_list_of_options_supports_none_of_them(listing, options):
    text = f"Choose {listing}\nAnswer: {options[1]}"
    source = Source(text).without_options(options)
    found = [each for option in options for each in source.mentions(option, Field("", options))]
    assert [each.start for each in found] == [text.rindex(str(options[1]))]


def test_an_answer_right_after_a_list_stays():
    assert Source("Say yes or no.\nyes").without_options(("yes", "no")).text.endswith("\nyes")


def test_two_options_of_many_are_no_list():
    source = Source("It comes in red and blue.")
    assert source.without_options(("red", "green", "blue", "black")).text == source.text


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(
    st.integers(-(10**9), 10**9)
    | st.decimals(-1000, 1000, places=2).map(float)
    | st.dates().map(str)
    | st.from_regex(r"[A-Z][a-z]{4,9}( [A-Z][a-z]{2,9})?|[A-Z]{3}-[0-9]{4}", fullmatch=True)
)
def test_a_planted_value_is_mentioned(value):
    assert Source(f"The record says {value}, as far as we know.").mentions(value)
