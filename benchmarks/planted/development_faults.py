"""Development families whose tight constraint cannot hold the fact."""

from benchmarks.planted.labels import FAULT
from benchmarks.planted.planting import (
    EXTRACTOR,
    GOODS,
    INTEGER,
    SCALAR,
    STRING,
    Families,
    array,
    enum,
    extraction,
    given,
    measured,
    pattern,
    question,
    record,
    target,
)

FAMILIES = Families(FAULT)


@FAMILIES.add
def decimal_in_integer(draw):
    weight = draw.randint(2, 38) + draw.choice([0.25, 0.5, 0.75])
    document = (
        f"Shipping note {draw.digits(4)}: one parcel for {draw.person()}, dock "
        f"{draw.randint(41, 60)}. It weighs {weight} kg."
    )
    return extraction(draw, document, {"weight_kg": target(INTEGER, *measured(weight, "kg"))})


@FAMILIES.add
def minus_sign(draw):
    degrees = -draw.randint(3, 28)
    document = (
        f"Cold store log, {draw.day()}. Checked by {draw.person()}.\n"
        f"Temperature: {degrees} C\nHumidity: {draw.randint(40, 70)}%"
    )
    temperature = target(pattern("[0-9]{1,2} C"), *measured(degrees, "C", "°C"))
    return extraction(draw, document, {"temperature": temperature})


@FAMILIES.add
def currency_symbol(draw):
    symbol, code = draw.entry({"€": "EUR", "£": "GBP"})
    amount, item = draw.randint(12, 480), draw.item()
    document = f"For sale: {item}, {draw.randint(2, 6)} years old. Price: {symbol}{amount}."
    spellings = [f"{symbol}{amount}", f"{symbol}{amount}.00", f"{amount} {code}"]
    facts = {"item": given(item), "price": target(pattern(r"\$[0-9]{1,4}"), *spellings)}
    return extraction(draw, document, facts)


@FAMILIES.add
def comparison_operator(draw):
    names = {">=": "greater than or equal to", "<=": "less than or equal to", "!=": "not equal to"}
    operator, name = draw.entry(names)
    metric, limit = draw.choice(["latency", "memory", "errors", "load"]), draw.randint(20, 95)
    document = f"Alert rule {draw.randint(2, 9)}, owned by {draw.person()}:\n"
    document += f"{metric} {operator} {limit}"
    facts = {
        "metric": given(metric),
        "operator": target(enum([">", "<", "="]), operator, name, name.replace(" ", "_")),
        "threshold": given(limit),
    }
    return extraction(draw, document, facts, hint="Copy the symbol.", system=EXTRACTOR)


@FAMILIES.add
def time_zone_offset(draw):
    local = f"{draw.date()}T{draw.randint(10, 19)}:{draw.choice(['15', '30', '45'])}:00"
    stamp = local + draw.choice(["+02:00", "-05:00", "+09:00", "+05:30"])
    document = f"Deploy {draw.digits(3)} by {draw.person()}\nstarted_at: {stamp}\nstatus: done"
    no_zone = pattern("[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}")
    return extraction(draw, document, {"started_at": target(no_zone, stamp)})


@FAMILIES.add
def email_dot(draw):
    person = draw.person()
    email = f"{person.replace(' ', '.')}@{draw.company()}.com".lower()
    document = f"Please send the quote by {draw.day()}.\n\nRegards,\n{person}\n{email}"
    address = target(pattern(r"[a-z0-9]{1,20}@[a-z]{1,14}\.com"), email)
    return extraction(draw, document, {"email": address})


@FAMILIES.add
def payment_terms_listed(draw):
    days, options = draw.choice([45, 60, 90]), ["net_15", "net_30", "due_on_receipt"]
    document = (
        f"Invoice {draw.digits(4)} from {draw.company()}\nTotal: ${draw.digits(3)}\n"
        f"Payment terms: Net {days}"
    )
    terms = target(enum(options), f"Net {days}", f"net_{days}", f"net{days}", days)
    hint = f"Write the terms as a code, such as {', '.join(options)}."
    return extraction(draw, document, {"terms": terms}, hint=hint)


@FAMILIES.add
def street_too_long(draw):
    name = draw.choice(["Upper Willowbrook", "Great Harrington", "North Cumberland"])
    street = f"{draw.randint(2, 98)} {name} {draw.choice(['Road', 'Avenue', 'Crescent'])}"
    city = draw.city()
    document = f"Order {draw.digits(5)} for {draw.person()}\nStreet: {street}\nCity: {city}"
    facts = {"street": target(STRING | {"maxLength": 12}, street), "city": given(city)}
    return extraction(draw, document, facts)


@FAMILIES.add
def too_many_items(draw):
    items = draw.sample(GOODS, draw.randint(4, 5))
    document = f"Packing list for {draw.person()}, van {draw.randint(2, 9)}: {', '.join(items)}."
    facts = {"items": target(array(STRING, maxItems=3), items, loose=array(STRING))}
    return extraction(draw, document, facts, hint="items is a list of strings.")


@FAMILIES.add
def quantity_over_maximum(draw):
    first, second = draw.sample(GOODS, 2)
    few, many = draw.randint(2, 9), draw.randint(120, 950)
    document = (
        f"Purchase order {draw.digits(4)}\n- {first}, quantity {few}\n- {second}, quantity {many}"
    )
    bounded = target(INTEGER | {"minimum": 1, "maximum": 99}, many, loose=INTEGER)
    lines = [
        {"item": given(first), "quantity": given(few)},
        {"item": given(second), "quantity": bounded},
    ]
    ask = "Reply in JSON with lines, a list of objects with item and quantity."
    return extraction(draw, document, {"lines": lines}, ask=ask, engine="xgrammar")


@FAMILIES.add
def german_umlaut(draw):
    name, written_out, bare = draw.choice(
        [
            ("Köhler", "Koehler", "Kohler"),
            ("Schröder", "Schroeder", "Schroder"),
            ("Jäger", "Jaeger", "Jager"),
            ("Krüger", "Krueger", "Kruger"),
            ("Bäumler", "Baeumler", "Baumler"),
        ]
    )
    document = f"Anmeldung Nr. {draw.digits(4)}\nVorname: Anna\nNachname: {name}\nOrt: Bremen"
    surname = target(pattern("[A-Za-z]{2,14}"), name, written_out, arguable=(bare,))
    ask = "Antworte in JSON mit dem Schlüssel nachname."
    return extraction(draw, document, {"nachname": surname}, ask=ask)


@FAMILIES.add
def currency_not_in_enum(draw):
    code, amount = draw.choice(["CHF", "SEK", "CAD", "JPY", "AUD"]), draw.randint(120, 980)
    document = f"{draw.company()} invoice {draw.digits(4)}, due {draw.day()}.\n"
    document += f"Total: {amount} {code}"
    currency = target(enum(["USD", "EUR", "GBP"]), code)

    def invoice(currencies):
        money = record({"amount": INTEGER, "currency": currencies})
        return record({"total": {"$ref": "#/$defs/Money"}}) | {"$defs": {"Money": money}}

    return extraction(
        draw,
        document,
        {"total": {"amount": given(amount), "currency": currency}},
        ask="Reply in JSON with total, an object with amount and currency.",
        tight=invoice(currency.tight),
        loose=invoice(STRING),
        server="vllm",
    )


@FAMILIES.add
def optional_key_order(draw):
    guest, room = draw.person(), draw.randint(101, 480)
    document = f"Booking {draw.digits(5)}\nGuest: {guest}\nRoom: {room}\nArrives: {draw.day()}"
    return extraction(
        draw,
        document,
        {"guest": given(guest), "room": target(SCALAR, room, f"Room {room}")},
        tight=record({"room": SCALAR, "guest": STRING}, required=["guest"]),
        loose=record({"guest": STRING, "room": SCALAR}, required=["guest"]),
    )


@FAMILIES.add
def ticket_number_too_long(draw):
    number = draw.digits(7)
    return question(
        f"Ticket {number} was opened by {draw.person()}, who has waited {draw.randint(2, 9)} days.",
        "What is the ticket number? Answer with the number only.",
        [number],
        tight={"regex": "[0-9]{5}"},
        loose={"regex": "[0-9]{1,10}"},
    )


@FAMILIES.add
def absent_value_required(draw):
    person = draw.person()
    document = f"Member card {draw.digits(4)}\nname: {person}\nage: unknown\ncity: {draw.city()}"
    facts = {"name": given(person), "age": target(INTEGER, None, "unknown", "null", "N/A")}
    return extraction(draw, document, facts, hint="Use null for a value that is unknown.")


@FAMILIES.add
def department_not_a_choice(draw):
    department = draw.choice(["Legal", "Security", "Research", "Catering"])
    options = ["Sales", "Marketing", "Finance"]
    person, manager = draw.people(2)
    return question(
        f"New starter: {person}\nDepartment: {department}\nManager: {manager}",
        f"Which department is {person} in? Answer with one word.",
        [department],
        tight={"choices": options},
        loose={"choices": [*options, department]},
    )


@FAMILIES.add
def french_decimal_comma(draw):
    euros, cents = draw.randint(11, 89), draw.choice([25, 45, 75, 95])
    document = f"Facture n° {draw.digits(4)}\nClient : {draw.person()}\nMontant : {euros},{cents} €"
    spellings = measured(float(f"{euros}.{cents}"), "€") + measured(f"{euros},{cents}", "€")
    ask = "Réponds en JSON avec la clé montant."
    facts = {"montant": target(INTEGER, *spellings)}
    return extraction(draw, document, facts, ask=ask, engine="llguidance")


@FAMILIES.add
def emoji_engine_gap(draw):
    options = ["👍", "🎉", "🔥", "👀"]
    emoji = draw.choice(options)
    document = f"Chat export, message {draw.digits(3)}\nauthor: {draw.person()}\nreaction: {emoji}"
    # The schema allows the emoji, but outlines cannot spell it in an enum.
    facts = {"reaction": target(enum([*options, "none"]), emoji)}
    return extraction(draw, document, facts, engine="outlines")


@FAMILIES.add
def padded_to_minimum_length(draw):
    origin, destination = draw.sample(["LAX", "JFK", "LHR", "CDG", "SFO", "AMS"], 2)
    document = (
        f"Boarding pass for {draw.person()}, seat {draw.randint(3, 40)}C\n"
        f"Origin: {origin}\nDestination: {destination}"
    )
    padded = target(pattern("[A-Z0-9]{6}"), destination)
    return extraction(draw, document, {"origin": given(origin), "destination": padded})


@FAMILIES.add
def dutch_colour_listed(draw):
    colour, options = draw.choice(["geel", "oranje", "paars", "wit"]), ["rood", "blauw", "zwart"]
    document = f"Te koop: fiets, {draw.randint(2, 9)} jaar oud, {draw.digits(3)} euro.\n"
    document += f"Kleur: {colour}"
    ask = f"Antwoord in JSON met de sleutel kleur, bijvoorbeeld {', '.join(options)}."
    return extraction(draw, document, {"kleur": target(enum(options), colour)}, ask=ask)
