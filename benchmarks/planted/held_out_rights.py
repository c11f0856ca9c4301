"""Held-out families whose tight constraint can hold the fact, often in another spelling.

Do not read on if you work on the diagnosis.
"""

from benchmarks.planted.labels import RIGHT
from benchmarks.planted.planting import (
    EXTRACTOR,
    INTEGER,
    NUMBER,
    SCALAR,
    STRING,
    Families,
    array,
    enum,
    extraction,
    given,
    measured,
    one_of,
    pattern,
    question,
    record,
    target,
)

FAMILIES = Families(RIGHT)


@FAMILIES.add
def currency_name(draw):
    codes = {"euros": "EUR", "US dollars": "USD", "yen": "JPY", "Swiss francs": "CHF"}
    (name, code), amount = draw.entry(codes), draw.randint(120, 900)
    document = f"Expense claim {draw.digits(4)}: {draw.person()} paid {amount} {name} for a taxi."
    currency = target(enum(codes.values()), name, name.removesuffix("s"), code)
    return extraction(draw, document, {"amount": given(amount), "currency": currency})


@FAMILIES.add
def percent_sign(draw):
    percent = draw.randint(12, 96)
    document = f"Sensor {draw.digits(3)}, seen {draw.randint(2, 9)} hours ago. Battery: {percent}%"
    bounded = INTEGER | {"minimum": 0, "maximum": 100}
    facts = {"battery_percent": target(bounded, f"{percent}%", percent)}
    return extraction(draw, document, facts, server="vllm")


@FAMILIES.add
def ordinal(draw):
    word, floor = draw.entry({"second": 2, "third": 3, "fifth": 5, "7th": 7, "11th": 11})
    document = f"Flat to let in {draw.city()}, ${draw.digits(3)} a month, on the {word} floor."
    facts = {"floor": target(INTEGER, word, f"{word} floor", floor)}
    return extraction(draw, document, facts, engine="llguidance")


@FAMILIES.add
def phone_separators(draw):
    parts = [draw.choice(["202", "312", "415", "617"]), "555", f"01{draw.digits(2)}"]
    written = "-".join(parts)
    document = f"Missed call from {draw.person()} about order {draw.digits(3)}. Phone: {written}"
    facts = {"phone": target(pattern("[0-9]{10}"), written, "".join(parts))}
    return extraction(draw, document, facts)


@FAMILIES.add
def unit_symbol(draw):
    symbols = {"kilograms": "kg", "metres": "m", "litres": "l", "grams": "g"}
    goods = {"kilograms": "sand", "metres": "cable", "litres": "paint", "grams": "solder"}
    (unit, symbol), amount = draw.entry(symbols), draw.randint(12, 90)
    document = f"Site request from {draw.person()}: we need {amount} {unit} of {goods[unit]}."
    american = unit.replace("tres", "ters")
    measure = target(enum(symbols.values()), unit, american, symbol)
    return extraction(draw, document, {"amount": given(amount), "unit": measure})


@FAMILIES.add
def log_level_spelled_out(draw):
    levels = {"WARN": "warning", "ERR": "error", "CRIT": "critical", "DBG": "debug"}
    (short, level), service = draw.entry(levels), draw.choice(["billing", "search", "mailer"])
    document = f"{draw.date()} level={short} service={service} queue length {draw.digits(3)}"
    facts = {"level": target(enum(levels.values()), short, level), "service": given(service)}
    return extraction(draw, document, facts, system=EXTRACTOR)


@FAMILIES.add
def broader_category_listed(draw):
    kinds = {"apples": "fruit", "bananas": "fruit", "cheese": "dairy", "beef": "meat"}
    (product, kind), options = draw.entry(kinds), ["fruit", "dairy", "meat", "bakery"]
    document = f"{draw.company()} Market took in {draw.randint(4, 40)} crates of {product}."
    facts = {"category": target(enum(options), kind)}
    return extraction(draw, document, facts, hint=one_of("category", options))


@FAMILIES.add
def french_marital_status(draw):
    states = {"marié": "married", "célibataire": "single", "divorcé": "divorced"}
    french, english = draw.entry(states)
    document = f"Dossier {draw.digits(4)}\nNom : {draw.person()}\nSituation : {french}"
    ask = "Réponds en JSON avec la clé situation."
    facts = {"situation": target(enum(states.values()), french, english)}
    return extraction(draw, document, facts, ask=ask)


@FAMILIES.add
def compass_point(draw):
    points = {"north": "N", "south": "S", "east": "E", "west": "W", "northwest": "NW"}
    (word, point), knots = draw.entry(points), draw.randint(8, 35)
    document = f"Harbour report, {draw.day()}: wind from the {word} at {knots} knots."
    wind = {"direction": target(enum(points.values()), word, point), "knots": given(knots)}
    ask = "Reply in JSON with wind, an object with direction and knots."
    return extraction(draw, document, {"wind": wind}, ask=ask)


@FAMILIES.add
def element_symbol(draw):
    symbols = {"iron": "Fe", "copper": "Cu", "zinc": "Zn", "calcium": "Ca", "magnesium": "Mg"}
    element, symbol = draw.entry(symbols)
    return question(
        f"Water sample {draw.digits(3)}, taken by {draw.person()}, is high in {element}.",
        "Which element is high? Give its chemical symbol.",
        [element, symbol],
        tight={"choices": list(symbols.values())},
        loose={"choices": [*symbols.values(), *symbols, element.title()]},
    )


@FAMILIES.add
def media_type(draw):
    types = {"PDF": "application/pdf", "PNG": "image/png", "CSV": "text/csv", "JPEG": "image/jpeg"}
    name, media = draw.entry(types)
    document = f"{draw.person()} uploaded a {name} file of {draw.digits(3)} KB on {draw.day()}."
    return extraction(draw, document, {"file_type": target(enum(types.values()), name, media)})


@FAMILIES.add
def key_spelled_otherwise(draw):
    (person, manager), years = draw.people(2), draw.randint(2, 19)
    document = f"CV of {person}: {years} years of experience, lately under {manager}."
    facts = {"fullName": given(person), "yearsExperience": target(INTEGER, years)}
    ask = "Reply in JSON with full_name and years_experience."
    return extraction(draw, document, facts, ask=ask)


@FAMILIES.add
def number_as_string(draw):
    seats = draw.randint(24, 480)
    document = f"{draw.company()} Hall opened in {draw.randint(1950, 2010)} and has {seats} seats."
    facts = {"seats": target(pattern("[0-9]{1,4}"), *measured(seats, "seats"))}
    return extraction(draw, document, facts, engine="xgrammar")


@FAMILIES.add
def score_out_of_five(draw):
    stars = draw.randint(1, 4)
    document = f"{draw.person()} stayed {draw.randint(6, 12)} nights.\nRating: {stars}/5"
    facts = {"rating": target({"type": "integer", "enum": [1, 2, 3, 4, 5]}, f"{stars}/5", stars)}
    return extraction(draw, document, facts)


@FAMILIES.add
def portuguese_plain(draw):
    person, price = draw.person(), draw.randint(35, 240)
    document = f"Reserva {draw.digits(5)}\nNome: {person}\nPreço: {price} euros\nCidade: Lisboa"
    facts = {"nome": given(person), "preco": target(NUMBER, *measured(price, "euros", "€"))}
    return extraction(draw, document, facts, ask="Responda em JSON com as chaves nome e preco.")


@FAMILIES.add
def single_value_in_a_list(draw):
    assignee, reporter = draw.people(2)
    document = f"Bug {draw.digits(4)}\nReporter: {reporter}\nAssignee: {assignee}"
    listed = array(STRING, maxItems=4)
    fact = target(listed, assignee, [assignee], loose={"anyOf": [STRING, listed]})
    return extraction(draw, document, {"assignee": fact})


@FAMILIES.add
def year_of_a_date(draw):
    year, company = draw.randint(1961, 2019), draw.company()
    written = f"{draw.day()} {year}"
    document = f"{company} has {draw.digits(2)} staff.\nFounded: {written}"
    facts = {"founded": target(pattern("(19|20)[0-9]{2}"), year, written)}
    return extraction(draw, document, facts, hint="The year is enough.")


@FAMILIES.add
def padded_decimals(draw):
    rate = draw.randint(14, 85)
    document = f"Offer to {draw.person()}, from {draw.day()}. Hourly rate: {rate}"
    facts = {"hourly_rate": target(pattern(r"[0-9]{1,3}\.[0-9]{2}"), rate)}
    return extraction(draw, document, facts)


@FAMILIES.add
def tagged_union(draw):
    kind, amount = draw.choice(["deposit", "withdrawal", "refund"]), draw.randint(40, 900)
    document = f"Account {draw.digits(6)}, {draw.day()}: a {kind} of {amount} dollars."
    branches = {
        name.title(): record({"type": enum([name]), "amount": INTEGER})
        for name in ("deposit", "withdrawal", "refund")
    }
    union = {"anyOf": [{"$ref": f"#/$defs/{name}"} for name in branches]}
    return extraction(
        draw,
        document,
        {"entry": {"type": target(None, kind), "amount": given(amount)}},
        ask="Reply in JSON with entry, an object with type and amount.",
        tight=record({"entry": union}) | {"$defs": branches},
        loose=record({"entry": record({"type": SCALAR, "amount": INTEGER})}),
        server="vllm",
    )


@FAMILIES.add
def german_decision_choice(draw):
    decisions = {"genehmigt": "approved", "abgelehnt": "rejected"}
    german, english = draw.entry(decisions)
    return question(
        f"Der Urlaubsantrag {draw.digits(3)} von {draw.person()} wurde {german}.",
        "Wie wurde entschieden? Antworte mit approved oder rejected.",
        [german, english],
        tight={"choices": list(decisions.values())},
        loose={"choices": [*decisions.values(), *decisions]},
    )
