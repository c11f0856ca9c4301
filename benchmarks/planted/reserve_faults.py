"""Reserve families whose tight constraint cannot hold the fact.

Do not read on if you work on the diagnosis.
"""

from benchmarks.planted.labels import FAULT
from benchmarks.planted.planting import (
    EXTRACTOR,
    GOODS,
    INTEGER,
    NUMBER,
    STRING,
    Families,
    array,
    as_pydantic,
    enum,
    extraction,
    given,
    instructed,
    measured,
    nullable,
    one_of,
    pattern,
    question,
    record,
    shots,
    target,
)

FAMILIES = Families(FAULT)


@FAMILIES.add
def carrier_in_a_dispatch_email(draw):
    carrier = draw.choice(["Royal Mail", "Canada Post", "Purolator", "Aramex"])
    person, order = draw.person(), int(draw.digits(5))
    document = (
        f"Subject: Order {order} is on its way\n\nDear {person},\n"
        f"Your {draw.item()} left our {draw.city()} warehouse today.\n"
        f"The carrier is {carrier}, and it should reach you by {draw.day()}.\n"
        f"Returns are free for 30 days.\n{draw.company()} Customer Care"
    )
    carriers = target(enum(["UPS", "FedEx", "DHL", "USPS"]), carrier)
    facts = {"order_id": given(order), "customer": given(person), "carrier": carriers}
    schemas = as_pydantic("Shipment", facts, carrier="The company that delivers the parcel")
    return extraction(draw, document, facts, server="vllm", **schemas)


@FAMILIES.add
def label_in_the_prompt_only(draw):
    message = draw.choice(
        [
            "The lamp was not what I expected. I want my money back.",
            "I sent the kettle back last week. Please refund me.",
            "Could I get a refund? The chair is too small.",
        ]
    )
    options = ["track_order", "reset_password", "product_question"]
    system = f"Classify the message. Reply in JSON. {one_of('intent', ['refund', *options])}"
    history = shots(
        ("Where is my parcel?", {"intent": "track_order"}),
        ("Give me back what I paid.", {"intent": "refund"}),
    )
    document = f"Hello,\nI have been a customer since {draw.randint(2012, 2022)}.\n{message}\n"
    document += f"Thanks,\n{draw.person()}"
    return instructed(
        system, document, {"intent": target(enum(options), "refund")}, history=history
    )


@FAMILIES.add
def name_of_three_words(draw):
    particle, surname = draw.entry({"van": "Dijk", "de": "Souza", "von": "Arnim", "da": "Costa"})
    first, company, city = draw.person().split()[0], draw.company(), draw.city()
    name = f"{first} {particle} {surname}"
    document = (
        f"Hi team,\nPlease register one more attendee for {draw.day()}.\n"
        f"The name is {name}, from {company} in {city}.\nNo hotel room is needed.\nThanks"
    )
    close = (f"{first} {surname}", f"{first} {particle}{surname}")
    two_words = target(pattern("[A-Z][a-z]{1,11} [A-Z][a-z]{1,11}"), name, arguable=close)
    facts = {"name": two_words, "company": given(company), "city": given(city)}
    return extraction(draw, document, facts, engine="xgrammar")


@FAMILIES.add
def foreign_postcode(draw):
    city, district = draw.entry({"Leeds": "LS6", "Glasgow": "G12", "Bristol": "BS8", "York": "YO1"})
    postcode = f"{district} {draw.randint(1, 9)}{draw.choice(['AB', 'QT', 'HN', 'RW'])}"
    person = draw.person()
    document = (
        f"Hello,\nI have moved since my last order.\nPlease send the {draw.item()} to {city}.\n"
        f"My new postcode is {postcode}.\nBest wishes,\n{person}"
    )
    code = target(pattern("[0-9]{5}"), postcode, postcode.replace(" ", ""))
    facts = {"name": given(person), "address": {"city": given(city), "postcode": code}}
    system = 'Extract the address as JSON: {"name": ..., "address": {"city": ..., "postcode": ...}}'
    return instructed(system, document, facts, **as_pydantic("Customer", facts))


@FAMILIES.add
def international_phone(draw):
    phone = f"{draw.choice(['+44 20 7946 0', '+44 161 496 0', '+44 113 496 0'])}{draw.digits(3)}"
    person, company = draw.person(), draw.company()
    document = (
        f"Thanks for the demo. Could you call me after {draw.day()}?\n\n--\n{person}\n"
        f"Head of Purchasing, {company}\nPhone: {phone}"
    )
    bare = phone.replace(" ", "")
    dashed = pattern("[0-9]{3}-[0-9]{3}-[0-9]{4}")
    national = f"{bare[3:6]}-{bare[6:9]}-{bare[9:]}"
    number = target(dashed, phone, bare, phone[1:], bare[1:], arguable=(national,))
    facts = {"name": given(person), "company": given(company), "phone": number}
    return extraction(draw, document, facts, system=EXTRACTOR)


@FAMILIES.add
def overdrawn_balance(draw):
    balance, person, account = -draw.randint(25, 480), draw.person(), draw.digits(6)
    document = (
        f"Dear {person},\nThis is a notice about account {account}.\n"
        f"After a direct debit on {draw.day()}, your balance is {balance} dollars.\n"
        "Please pay in funds within 5 days.\nFernbank Savings"
    )
    positive = target(INTEGER | {"minimum": 0}, *measured(balance, "dollars"), loose=INTEGER)
    facts = {"name": given(person), "account": given(account), "balance": positive}
    schemas = as_pydantic("Notice", facts, balance="Current balance in dollars")
    return extraction(draw, document, facts, engine="llguidance", **schemas)


@FAMILIES.add
def tracking_number_cut(draw):
    tracking, item, city = f"1Z{draw.digits(3)}AA{draw.digits(7)}", draw.item(), draw.city()
    document = (
        f"Customer: Has my {item} shipped?\nAgent: Yes, on {draw.day()}, to {city}.\n"
        f"Customer: Can I follow it?\nAgent: Sure, the tracking number is {tracking}.\n"
        "Customer: Great, thanks."
    )
    short = target(STRING | {"maxLength": 10}, tracking, loose=STRING)
    facts = {"tracking_number": short, "item": given(item), "city": given(city)}
    return extraction(draw, document, facts, server="vllm")


@FAMILIES.add
def survey_on_a_longer_scale(draw):
    score, person, item = draw.randint(6, 9), draw.person(), draw.item()
    document = (
        f"Survey response {draw.digits(4)} from {person}\nQ: What did you buy?\nA: A {item}.\n"
        f"Q: What score would you give us, from 0 to 10?\nA: I give you a score of {score}."
    )
    halved = (score // 2, (score + 1) // 2)
    five = target(INTEGER | {"minimum": 1, "maximum": 5}, score, f"{score}/10", arguable=halved)
    facts = {"name": given(person), "product": given(item), "score": five}
    return extraction(draw, document, facts, engine="xgrammar")


@FAMILIES.add
def deadline_not_set(draw):
    (owner, chair), item = draw.people(2), draw.item()
    document = (
        f"Weekly sync, chaired by {chair}\n- The budget was approved.\n- Hiring is on track.\n"
        f"- Action: {owner} will order a {item}.\n- The due date is TBD."
    )
    history = shots(
        (
            "Action: Sam Hill will book a room. The due date is TBD.",
            {"owner": "Sam Hill", "task": "book a room", "due_date": None},
        )
    )
    due = target(STRING | {"format": "date"}, None, "TBD", "null")
    facts = {"owner": given(owner), "task": given(f"order a {item}"), "due_date": due}
    system = "Extract the action as JSON: owner, task, due_date. Use null if no date is set."
    return instructed(system, document, facts, history=history)


@FAMILIES.add
def time_between_slots(draw):
    time = f"{draw.randint(10, 11)}:{draw.choice([15, 20, 45, 50])}"
    (patient, doctor), day = draw.people(2), draw.day()
    document = (
        f"Dear {patient},\nYour check-up with Dr {doctor} is confirmed.\n"
        f"We will see you on {day} at {time}.\nPlease bring your insurance card.\nReception"
    )
    slots = [f"{hour:02}:{minute}" for hour in range(9, 13) for minute in ("00", "30")]
    facts = {
        "patient": given(patient),
        "doctor": given(doctor, f"Dr {doctor}"),
        "time": target(enum(slots), *measured(time, "am"), f"{time}:00", f"{day} at {time}"),
    }
    return extraction(draw, document, facts, hint="Write the time as HH:MM.")


@FAMILIES.add
def list_item_not_in_enum(draw):
    options = ["Python", "Java", "SQL", "JavaScript"]
    known, other = draw.choice(options[:3]), draw.choice(["Rust", "Kotlin", "Haskell", "Ruby"])
    person, city = draw.person(), draw.city()
    document = (
        f"Dear hiring team,\nI am applying for the backend role in {city}.\n"
        f"My skills are {known} and {other}.\nI can start on {draw.day()}.\nRegards,\n{person}"
    )
    skills = target(array(enum(options), maxItems=4), [known, other], loose=array(STRING))
    facts = {"name": given(person), "city": given(city), "skills": skills}
    return extraction(draw, document, facts, hint="skills is a list.", engine="llguidance")


@FAMILIES.add
def order_line_dropped(draw):
    rows = list(zip(draw.sample(GOODS, 3), draw.sample(range(2, 10), 3), strict=True))
    listed = "".join(f"- {item}, qty {count}\n" for item, count in rows)
    document = f"Hi,\nPlease send these to our {draw.city()} office:\n{listed}Thanks"
    lines = [{"item": given(item), "qty": given(count)} for item, count in rows]
    lines[-1]["item"] = target(STRING, rows[-1][0], loose=STRING)
    line = record({"item": STRING, "qty": INTEGER})

    def order(**bounds):
        lines = array({"$ref": "#/$defs/Line"}, **bounds)
        return record({"lines": lines}) | {"$defs": {"Line": line}}

    system = 'List every order line as JSON: {"lines": [{"item": ..., "qty": ...}]}'
    history = shots(("- pen, qty 1", {"lines": [{"item": "pen", "qty": 1}]}))
    schemas = {"tight": order(maxItems=2), "loose": order()}
    return instructed(system, document, {"lines": lines}, history=history, **schemas)


@FAMILIES.add
def tool_not_registered(draw):
    order = int(draw.digits(5))
    document = (
        f"Hi,\nI bought a {draw.item()} on {draw.day()} by mistake.\n"
        f"Please cancel order {order}.\nThanks,\n{draw.person()}"
    )

    def call(tools):
        branches = [record({"tool": {"const": name}, "order_id": INTEGER}) for name in tools]
        return record({"call": {"anyOf": branches}})

    tools = ["track_order", "repeat_order", "cancel_order"]
    return instructed(
        f"Call one tool, in JSON. The tools are {', '.join(tools)}.",
        document,
        {"call": {"tool": target(None, "cancel_order"), "order_id": given(order)}},
        history=shots(("Where is order 118?", {"call": {"tool": "track_order", "order_id": 118}})),
        tight=call(tools[:2]),
        loose=call(tools),
        engine="xgrammar",
    )


@FAMILIES.add
def status_code_not_listed(draw):
    status, service = draw.choice([429, 502, 503, 409, 403]), draw.choice(["checkout", "search"])
    document = (
        f"Incident {draw.digits(3)}, reported by {draw.person()}\n"
        f"Since this morning the {service} service has been failing.\n"
        f"Every POST request returns status code {status}.\n"
        f"About {draw.randint(12, 90)} users are affected.\nA rollback did not help."
    )
    codes = target({"type": "integer", "enum": [200, 400, 401, 404, 500]}, status)
    facts = {"service": given(service), "method": given("POST"), "status_code": codes}
    return extraction(draw, document, facts, **as_pydantic("Incident", facts))


@FAMILIES.add
def iban_of_another_country(draw):
    iban, person = f"AT{draw.digits(18)}", draw.person()
    document = (
        f"Sehr geehrte Damen und Herren,\nmeine Bankverbindung hat sich geändert.\n"
        f"Meine neue IBAN lautet {iban}.\nMit freundlichen Grüßen\n{person}"
    )
    facts = {"name": given(person), "iban": target(pattern("DE[0-9]{20}"), iban)}
    ask = "Gib name und iban als JSON zurück."
    return extraction(draw, document, facts, ask=ask, engine="llguidance")


@FAMILIES.add
def price_below_a_cent(draw):
    price, company = f"0.00{draw.randint(1, 4)}{draw.randint(1, 9)}", draw.company()
    document = (
        f"Hi {draw.person()},\nHere is the quote from {company} for our SMS plan.\n"
        f"The unit price is {price} USD per message.\nThere is no setup fee.\n"
        f"The offer stands until {draw.day()}."
    )
    spellings = [*measured(price, "USD", "USD per message"), float(price), f"${price}"]
    cents = target(pattern(r"[0-9]{1,5}\.[0-9]{2}"), *spellings)
    facts = {"vendor": given(company), "unit_price": cents, "currency": given("USD")}
    return extraction(draw, document, facts, server="vllm")


@FAMILIES.add
def spanish_country_not_served(draw):
    cities = {"Chile": "Santiago", "Uruguay": "Montevideo", "Ecuador": "Quito", "Bolivia": "Sucre"}
    (country, city), person = draw.entry(cities), draw.person()
    document = (
        f"Buenos días:\nMe llamo {person} y quiero abrir una cuenta.\n"
        f"Vivo en la ciudad de {city} y mi país es {country}.\n¿Qué documentos necesito?\nGracias."
    )
    countries = target(enum(["España", "México", "Colombia", "Argentina"]), country)
    facts = {"nombre": given(person), "ciudad": given(city), "pais": countries}
    ask = "Responde en JSON con las claves nombre, ciudad y pais."
    return extraction(draw, document, facts, ask=ask)


@FAMILIES.add
def key_of_a_new_project(draw):
    key = f"{draw.choice(['DATA', 'SEC', 'INFRA', 'PAY'])}-{draw.digits(3)}"
    return question(
        f"commit {draw.digits(4)}fa\nAuthor: {draw.person()}\n\nRetry failed uploads\n\n"
        f"Uploads gave up after one timeout.\nFixes {key}",
        "Which ticket does this commit fix?",
        [key],
        tight={"regex": "(WEB|API|OPS)-[0-9]{1,4}"},
        loose={"regex": "[A-Z]{2,5}-[0-9]{1,4}"},
        system="Answer with the ticket key only.",
        history=shots(("Fix a typo\nFixes DOC-12\n\nWhich ticket does this commit fix?", "DOC-12")),
    )


@FAMILIES.add
def topic_without_a_label(draw):
    stories = [
        "The home team won the football final 3-1.\nThe striker scored twice.",
        "She won the tennis championship in three sets.\nHer coach praised her serve.",
        "The basketball team reached the playoffs.\nThe captain scored 31 points.",
    ]
    options = ["politics", "business", "technology"]
    return question(
        f"{draw.city()}, {draw.day()}\nBy {draw.person()}\n\n{draw.choice(stories)}",
        "Which section of the newspaper is this from? Answer with one word.",
        ["sports", "sport"],
        tight={"choices": options},
        loose={"choices": [*options, "sports", "Sports"]},
        engine="xgrammar",
    )


@FAMILIES.add
def blood_group_without_its_sign(draw):
    group, (sign, word) = draw.choice(["A", "B", "AB", "O"]), draw.entry({"+": "pos", "-": "neg"})
    patient, age = draw.person(), draw.randint(21, 79)
    document = (
        f"Admission note, ward {draw.randint(2, 9)}\n{patient}, aged {age}, came in after a fall.\n"
        f"Vital signs are stable.\nThe blood type is {group}{sign}.\nSurgery is planned tomorrow."
    )
    spelled = f"{group} {word}{'itive' if sign == '+' else 'ative'}"
    blood = target(enum(["A", "B", "AB", "O"]), group + sign, spelled, f"{group} {word}")
    facts = {"patient": given(patient), "age": given(age), "blood_type": blood}
    return extraction(draw, document, facts, system=EXTRACTOR)


@FAMILIES.add
def half_hours_in_an_optional_integer(draw):
    hours, person, client = draw.randint(2, 7) + 0.5, draw.person(), draw.company()
    document = (
        f"Hi,\nI forgot my timesheet on {draw.day()}.\nI worked {hours} hours for {client}.\n"
        f"Could you add that for me?\n{person}"
    )
    worked = target(nullable(INTEGER), *measured(hours, "hours"), loose=nullable(NUMBER))
    facts = {"employee": given(person), "client": given(client), "hours": worked}
    system = "You log timesheets. Reply in JSON with employee, client and hours."
    schemas = as_pydantic("TimeEntry", facts, hours="Hours worked, if stated")
    return instructed(system, document, facts, **schemas)


@FAMILIES.add
def birth_date_in_this_century(draw):
    born = draw.date().replace(year=draw.randint(1955, 1995))
    person, city = draw.person(), draw.city()
    document = (
        f"Identity check {draw.digits(4)}\nThe applicant is {person} of {city}.\n"
        f"The passport gives the date of birth as {born}.\nThe photo matches.\nNo flags raised."
    )
    recent = target(pattern("20[0-9]{2}-[0-9]{2}-[0-9]{2}"), str(born))
    facts = {"name": given(person), "date_of_birth": recent, "city": given(city)}
    return extraction(draw, document, facts, **as_pydantic("Applicant", facts))


@FAMILIES.add
def billing_interval_missing(draw):
    interval, company = draw.choice(["quarterly", "weekly"]), draw.company()
    fee = draw.randint(12, 90) * 10
    document = (
        f"Service agreement\n1. The customer is {company}.\n2. The fee is {fee} dollars.\n"
        f"3. Billing is {interval}, in advance.\n4. Either party may end it on 30 days' notice."
    )
    intervals = target(enum(["monthly", "yearly"]), interval, f"{interval}, in advance")
    facts = {"customer": given(company), "fee": given(fee), "billing": intervals}
    hint = draw.choice(["", "billing says how often, for example monthly or yearly."])
    return extraction(draw, document, facts, hint=hint, engine="llguidance")


@FAMILIES.add
def french_reference_with_letters(draw):
    reference, person = f"{draw.choice(['KX', 'RB', 'TL'])}{draw.digits(3)}M", draw.person()
    document = (
        f"Bonjour,\nMon train pour Lyon a été annulé hier.\nMa référence est {reference}.\n"
        f"Merci de me rembourser.\nCordialement,\n{person}"
    )
    facts = {"nom": given(person), "reference": target(INTEGER, reference)}
    earlier = "Ma référence est PA204C. Anne Roy", {"nom": "Anne Roy", "reference": "PA204C"}
    system = "Extrais le nom et la référence en JSON."
    return instructed(system, document, facts, history=shots(earlier), server="vllm")
