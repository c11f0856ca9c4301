"""Reserve families whose tight constraint can hold the fact, often in another spelling.

Do not read on if you work on the diagnosis.
"""

from benchmarks.planted.labels import RIGHT
from benchmarks.planted.planting import (
    BOOLEAN,
    EXTRACTOR,
    GOODS,
    INTEGER,
    MONTHS,
    NUMBER,
    SCALAR,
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

FAMILIES = Families(RIGHT)


@FAMILIES.add
def ticket_routed_by_meaning(draw):
    teams = {
        "I was charged twice on my last invoice.": "billing",
        "There is an extra fee on my bill.": "billing",
        "My parcel has still not been delivered.": "shipping",
        "The app crashes with an error when I open it.": "technical",
    }
    (problem, team), person = draw.entry(teams), draw.person()
    options = ["billing", "shipping", "technical"]
    document = f"Hello,\n{problem}\nCould you look into it this week?\nThanks,\n{person}"
    history = shots(
        ("The site will not load. Sam Hill", {"name": "Sam Hill", "team": "technical"}),
        ("Why did I pay $9 more? Jo Park", {"name": "Jo Park", "team": "billing"}),
    )
    facts = {"name": given(person), "team": target(enum(options), team)}
    system = f"Route the ticket. Reply in JSON with name and team. {one_of('team', options)}"
    return instructed(system, document, facts, history=history, **as_pydantic("Route", facts))


@FAMILIES.add
def spam_filter(draw):
    messages = {
        "You have WON a free cruise!\nClick here to claim your prize now!": "spam",
        "Get rich fast!\nSend $50 today and win $5000!": "spam",
        "The meeting has moved to room 4.\nSee you after lunch.": "normal",
        "Here are my notes from the meeting.\nSee you tomorrow.": "normal",
    }
    message, kind = draw.entry(messages)
    return question(
        f"From: {draw.person()}\nDate: {draw.day()}\n\n{message}",
        "Spam or normal?",
        [kind, kind.upper()],
        tight={"choices": ["SPAM", "NORMAL"]},
        loose={"regex": "[A-Za-z]{1,10}"},
        system="You filter email. Answer with one word.",
        history=shots(("Win free cash now!", "spam"), ("Is the meeting still on?", "normal")),
    )


@FAMILIES.add
def lead_from_a_signature(draw):
    person, company = draw.person(), draw.company()
    email = f"{person.split()[0]}@{company}.com".lower()
    document = (
        f"Hello,\nWe would like a quote for {draw.randint(12, 60)} seats.\n\nBest regards,\n"
        f"{person}\nCompany: {company}\n{email}"
    )
    address = target(pattern(r"[a-z0-9._]{1,20}@[a-z]{1,14}\.[a-z]{2,4}"), email)
    facts = {"name": given(person), "company": given(company), "email": address}
    schemas = as_pydantic("Lead", facts, email="Work email address", name="Full name")
    return extraction(draw, document, facts, server="vllm", **schemas)


@FAMILIES.add
def null_for_what_is_absent(draw):
    person, city = draw.person(), draw.city()
    document = (
        f"Hi,\nMy name is {person} and I live in {city}.\nPlease add me to the newsletter.\n"
        "I heard of you through a friend.\nThanks"
    )
    history = shots(
        ("Jo Park here, from Rome.", {"name": "Jo Park", "city": "Rome", "phone": None}),
    )
    phone = target(nullable(pattern("[0-9]{7,12}")), None)
    facts = {"name": given(person), "city": given(city), "phone": phone}
    system = "Extract name, city and phone as JSON. Use null for what is not given."
    return instructed(system, document, facts, history=history, **as_pydantic("Contact", facts))


@FAMILIES.add
def receipt_lines(draw):
    first, second = draw.sample(GOODS, 2)
    low, high = draw.randint(12, 49), draw.randint(50, 99)
    document = (
        f"{draw.company()} Stores, {draw.city()}\n{draw.day()}\n{first} ${low}.00\n"
        f"{second} ${high}.00\nThank you for shopping with us"
    )
    lines = [
        {"name": given(first), "price": given(low)},
        {"name": given(second), "price": target(INTEGER, f"${high}.00", high)},
    ]
    facts = {"items": lines}
    ask = "Reply in JSON with items, a list of objects with name and price."
    schemas = as_pydantic("Receipt", facts, price="Whole dollars")
    return extraction(draw, document, facts, ask=ask, engine="xgrammar", **schemas)


@FAMILIES.add
def tool_chosen_by_meaning(draw):
    city = draw.city()
    wishes = {"Will it rain in {} today?": "get_weather", "I need a hotel in {}.": "book_hotel"}
    wish, tool = draw.entry(wishes)
    document = f"Hi, this is {draw.person()}. I am travelling for work. {wish.format(city)}"
    branches = {
        name.title().replace("_", ""): record({"tool": {"const": name}, "city": STRING})
        for name in ("get_weather", "book_hotel", "find_restaurant")
    }
    union = {
        "anyOf": [{"$ref": f"#/$defs/{name}"} for name in branches],
        "discriminator": {"propertyName": "tool"},
    }
    history = shots(
        ("Is it cold in Rome?", {"call": {"tool": "get_weather", "city": "Rome"}}),
        ("Find me a hotel room in Bern.", {"call": {"tool": "book_hotel", "city": "Bern"}}),
    )
    return instructed(
        "Call one tool, in JSON. The tools are get_weather, book_hotel and find_restaurant.",
        document,
        {"call": {"tool": target(None, tool), "city": given(city)}},
        history=history,
        tight=record({"call": union}) | {"$defs": branches},
        loose=record({"call": record({"tool": SCALAR, "city": STRING})}),
        engine="llguidance",
    )


@FAMILIES.add
def employment_type_constant(draw):
    kinds = {"full-time": "FULL_TIME", "part-time": "PART_TIME", "temporary": "TEMP"}
    (written, kind), company, city = draw.entry(kinds), draw.company(), draw.city()
    document = (
        f"{company} is hiring!\nWe need a bookkeeper for our office in {city}.\n"
        f"This is a {written} position.\nYou get {draw.randint(22, 30)} days of leave.\n"
        f"Apply by {draw.day()}."
    )
    employment = target(enum(kinds.values()), written, kind)
    facts = {"company": given(company), "city": given(city), "employment_type": employment}
    return extraction(draw, document, facts, **as_pydantic("JobPosting", facts))


@FAMILIES.add
def salary_in_thousands(draw):
    thousands, (person, recruiter), city = draw.randint(9, 19) * 5, draw.people(2), draw.city()
    document = (
        f"Hi {recruiter.split()[0]},\nI spoke to the candidate, {person}, this morning.\n"
        f"The interview went well.\nThe candidate lives in {city} and wants a salary of "
        f"${thousands}k.\nShall we make an offer?"
    )
    salary = target(INTEGER, f"${thousands}k", f"{thousands}k", thousands * 1000)
    facts = {"candidate": given(person), "city": given(city), "salary": salary}
    return extraction(draw, document, facts, hint="The salary is in dollars.", server="vllm")


@FAMILIES.add
def airport_code(draw):
    codes = {"Los Angeles": "LAX", "San Francisco": "SFO", "Amsterdam": "AMS", "Boston": "BOS"}
    (city, code), person, seats = draw.entry(codes), draw.person(), draw.randint(2, 6)
    document = (
        f"Hello travel desk,\nPlease book {seats} seats to {city} on {draw.day()}.\n"
        f"Economy is fine.\nThanks,\n{person}"
    )
    airport = target(enum(codes.values()), city, code)
    facts = {"name": given(person), "seats": given(seats), "destination": airport}
    return extraction(draw, document, facts, engine="xgrammar", system=EXTRACTOR)


@FAMILIES.add
def american_date(draw):
    date, person = draw.date().replace(day=draw.randint(13, 28)), draw.person()
    written, claim = f"{date:%m/%d/%Y}", int(draw.digits(5))
    document = (
        f"Re: claim {claim}\nMy car was hit in a parking lot in Denver on {written}.\n"
        f"Nobody was hurt.\nPhotos are attached.\n{person}"
    )
    day = target(STRING | {"format": "date"}, written, str(date))
    facts = {"claim_number": given(claim), "name": given(person), "date": day}
    system = "You file insurance claims. Reply in JSON with claim_number, name, date (YYYY-MM-DD)."
    return instructed(system, document, facts, **as_pydantic("Claim", facts))


@FAMILIES.add
def timestamp_from_prose(draw):
    date, time = draw.date(), f"{draw.randint(10, 22)}:{draw.choice([15, 30, 45])}"
    written = f"{MONTHS[date.month - 1]} {date.day}, {date.year} at {time} UTC"
    service = draw.choice(["billing", "search", "checkout"])
    document = (
        f"Dear customer,\nThe {service} service will be down for maintenance.\n"
        f"Work starts on {written}.\nNo action is needed.\n{draw.company()} Operations"
    )
    stamps = [f"{date}T{time}:00{end}" for end in ("Z", ".000Z", "+00:00", ".000+00:00")]
    start = target(STRING | {"format": "date-time"}, written, *stamps)
    named = given(service, f"{service} service", f"the {service} service")
    facts = {"affected_service": named, "starts_at": start}
    return extraction(draw, document, facts, engine="llguidance")


@FAMILIES.add
def interval_in_other_words(draw):
    phrases = {"annually": "yearly", "every month": "monthly", "once a year": "yearly"}
    (phrase, interval), person = draw.entry(phrases), draw.person()
    price = draw.randint(19, 240)
    document = (
        f"Dear {person},\nWelcome to {draw.company()}!\nYour plan has a price of {price} dollars.\n"
        f"You will be billed {phrase}.\nYou can cancel at any time."
    )
    options = ["weekly", "monthly", "yearly"]
    billing = target(enum(options), phrase, interval)
    facts = {"customer_name": given(person), "price": given(price), "billing_period": billing}
    return extraction(
        draw, document, facts, hint=draw.choice(["", one_of("billing_period", options)])
    )


@FAMILIES.add
def code_without_its_spaces(draw):
    code, person = f"{draw.digits(3)} {draw.digits(3)}", draw.person()
    return question(
        f"Hi {person},\nSomeone signed in from {draw.city()}.\nYour verification code is {code}.\n"
        f"It expires in {draw.choice([10, 15, 30])} minutes.\n{draw.company()} Security",
        "What is the verification code? Answer with the code only.",
        [code, code.replace(" ", "")],
        tight={"regex": "[0-9]{6}"},
        loose={"regex": "[0-9 ]{1,8}"},
    )


@FAMILIES.add
def number_after_a_hash(draw):
    number, author, branch = int(draw.digits(4)), draw.person(), draw.choice(["main", "develop"])
    document = (
        f"{author} opened pull request #{number}.\nIt will be merged into the {branch} branch.\n"
        f"{draw.randint(2, 9)} files changed.\nAll checks have passed.\nReply to comment."
    )
    pull = target(INTEGER | {"minimum": 1}, f"#{number}", number)
    facts = {"pull_request": pull, "author": given(author), "branch": given(branch)}
    return extraction(draw, document, facts, engine="xgrammar")


@FAMILIES.add
def german_amount(draw):
    euros, cents = draw.randint(21, 480), draw.choice([50, 90, 95])
    person, number = draw.person(), int(draw.digits(4))
    document = (
        f"Guten Tag {person},\ndie Rechnung {number} ist noch offen.\n"
        f"Der Betrag ist {euros},{cents} EUR.\nBitte zahlen Sie bald.\nIhre Buchhaltung"
    )
    amount = target(NUMBER, *measured(f"{euros},{cents}", "EUR"), float(f"{euros}.{cents}"))
    facts = {"name": given(person), "rechnung": given(number), "betrag": amount}
    earlier = "Jo Park, Rechnung 17: 8,20 EUR", {"name": "Jo Park", "rechnung": 17, "betrag": 8.2}
    system = "Gib name, rechnung und betrag als JSON zurück."
    return instructed(system, document, facts, history=shots(earlier))


@FAMILIES.add
def payment_method_by_brand(draw):
    methods = {"Visa": "credit_card", "Mastercard": "credit_card", "wire": "bank_transfer"}
    (written, method), person = draw.entry(methods), draw.person()
    amount, options = draw.randint(40, 900), ["credit_card", "bank_transfer", "cash"]
    document = (
        f"Dear {person},\nThank you for your order of a {draw.item()}.\n"
        f"You paid {amount} dollars by {written} on {draw.day()}.\nKeep this email.\nAccounts"
    )
    payment = {"amount": given(amount), "method": target(enum(options), written, method)}
    facts = {"name": given(person), "payment": payment}
    ask = "Reply in JSON with name, and payment, an object with amount and method."
    return extraction(draw, document, facts, ask=ask, **as_pydantic("Order", facts))


@FAMILIES.add
def amenities_as_codes(draw):
    codes = {"Wi-Fi": "wifi", "parking": "parking", "air conditioning": "air_conditioning"}
    written, city, beds = draw.sample(list(codes), 2), draw.city(), draw.randint(2, 5)
    document = (
        f"Bright flat in {city}\nIt has {beds} bedrooms.\nAmenities: {' and '.join(written)}.\n"
        f"Free from {draw.day()}.\nAsk for {draw.person()}."
    )
    listed = array(enum([*codes.values(), "pool", "gym"]), maxItems=4)
    amenities = target(listed, written, [codes[name] for name in written], loose=array(STRING))
    facts = {"city": given(city), "bedrooms": given(beds), "amenities": amenities}
    return extraction(draw, document, facts, server="vllm")


@FAMILIES.add
def card_digits_only(draw):
    digits = draw.digits(4)
    return question(
        f"{draw.company()} Cafe\n{draw.day()}\nTotal ${draw.randint(5, 40)}.50\n"
        f"Paid by card ending in {digits}\nApproved",
        "What are the last four digits of the card?",
        [digits],
        tight={"regex": "[0-9]{4}"},
        loose={"regex": "[0-9*]{1,16}"},
        system="Answer with the digits only.",
        history=shots(("Total $8.20\nPaid by card ending in 4417", "4417")),
        engine="llguidance",
    )


@FAMILIES.add
def italian_review(draw):
    reviews = {
        "Hotel fantastico, personale eccellente.\nTutto perfetto!": "positivo",
        "Camera bellissima e colazione ottima.\nEsperienza fantastica!": "positivo",
        "Hotel orribile, camera sporca.\nEsperienza terribile!": "negativo",
    }
    review, tone = draw.entry(reviews)
    english = f"{tone[:-1]}e"
    return question(
        f"Recensione di {draw.person()}\nSoggiorno di {draw.randint(2, 9)} notti\n\n{review}",
        "Il giudizio è positivo o negativo?",
        [tone, english],
        tight={"choices": ["positive", "negative"]},
        loose={"choices": ["positive", "negative", "positivo", "negativo"]},
        engine="xgrammar",
    )


@FAMILIES.add
def keys_in_another_order(draw):
    guest, city, nights = draw.person(), draw.city(), draw.randint(2, 9)
    document = (
        f"Dear {guest},\nWe look forward to your stay in {city}.\n"
        f"You have booked {nights} nights from {draw.day()}.\nBreakfast is included.\nFront desk"
    )
    facts = {"city": given(city), "guest_name": given(guest), "nights": target(INTEGER, nights)}
    ask = "Reply in JSON with guest_name, nights and city."
    return extraction(draw, document, facts, ask=ask, **as_pydantic("Booking", facts))


@FAMILIES.add
def reply_as_a_boolean(draw):
    replies = {
        "I would love to come, count me in.": True,
        "Yes, I will be there.": True,
        "Sorry, I cannot come this time.": False,
        "Unfortunately I will not attend.": False,
    }
    (reply, comes), person = draw.entry(replies), draw.person()
    document = (
        f"Re: Team dinner on {draw.day()}\nThanks for the invitation.\n{reply}\nBest,\n{person}"
    )
    facts = {"name": given(person), "attending": target(BOOLEAN, comes)}
    history = shots(
        ("I am away, sorry. Jo Park", {"name": "Jo Park", "attending": False}),
        ("See you there! Sam Hill", {"name": "Sam Hill", "attending": True}),
    )
    system = "Read the reply. Answer in JSON with name and attending."
    return instructed(system, document, facts, history=history, server="vllm")


@FAMILIES.add
def weekday_abbreviated(draw):
    days = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday"]
    day, person, room = draw.choice(days), draw.person(), draw.randint(11, 48)
    document = (
        f"Hi all,\nOur yoga class is back.\nIt meets every {day} in room {room}.\n"
        f"The teacher is {person}.\nBring your own mat."
    )
    short = target(enum(name[:3].upper() for name in days), day, day[:3].upper())
    facts = {"teacher": given(person), "day": short, "room": given(room)}
    return extraction(draw, document, facts, engine="llguidance")


@FAMILIES.add
def free_as_zero(draw):
    item, price = draw.item(), draw.randint(25, 240)
    document = (
        f"Deal of the week at {draw.company()}\nThis {item} is now ${price}.\nShipping is free.\n"
        f"Only {draw.randint(3, 9)} left.\nOffer ends {draw.day()}."
    )
    shipping = target(NUMBER | {"minimum": 0}, "free", 0)
    facts = {"product": given(item), "price": given(price), "shipping_cost": shipping}
    return extraction(draw, document, facts, engine="xgrammar", system=EXTRACTOR)


@FAMILIES.add
def spanish_age_with_its_unit(draw):
    person, age, city = draw.person(), draw.randint(19, 78), draw.choice(["Madrid", "Lima", "Vigo"])
    document = (
        f"Hola:\nMe llamo {person} y tengo {age} años.\nVivo en {city}.\n"
        "Quisiera pedir una cita.\nUn saludo"
    )
    years = target(nullable(INTEGER), *measured(age, "años"))
    facts = {"nombre": given(person), "edad": years, "ciudad": given(city)}
    system = "Extrae nombre completo, edad y ciudad del mensaje. Responde solo con JSON."
    return instructed(system, document, facts, **as_pydantic("Paciente", facts, edad="En años"))


@FAMILIES.add
def invoice_total_among_other_sums(draw):
    vendor, number = draw.company(), f"INV-{draw.digits(4)}"
    net = draw.randint(11, 80) * 100
    total = net + net // 10
    document = (
        f"INVOICE\nVendor: {vendor}\nInvoice number: {number}\nIssued: {draw.day()}\n"
        f"Bill to: {draw.person()}, {draw.city()}\n\nConsulting, {draw.randint(4, 20)} days\n"
        f"Subtotal: ${net:,}.00\nTax (10%): ${net // 10}.00\nTotal: ${total:,}.00\n"
        "Please pay within 30 days."
    )
    due = target(NUMBER, f"${total:,}.00", f"{total:,}.00", f"{total:,}", total)
    facts = {"vendor": given(vendor), "invoice_number": given(number), "total": due}
    system = "You read invoices. Reply in JSON with vendor, invoice_number and total."
    schemas = as_pydantic("Invoice", facts, total="Amount due, tax included")
    return instructed(system, document, facts, server="vllm", **schemas)


@FAMILIES.add
def platform_from_the_device(draw):
    platforms = {"iPhone": "ios", "iPad": "ios", "MacBook": "macos", "Windows laptop": "windows"}
    (device, platform), person = draw.entry(platforms), draw.person()
    version = f"{draw.randint(2, 7)}.{draw.randint(1, 9)}.{draw.randint(1, 9)}"
    document = (
        f"Subject: App freezes\n\nHi support,\nThe app freezes on my {device}.\n"
        f"It began with app version {version}.\nI have restarted {draw.randint(2, 5)} times.\n"
        f"Nothing else has changed.\n\nRegards,\n{person}"
    )
    options = ["android", "ios", "macos", "windows"]
    runs_on = target(enum(options), device, platform)
    facts = {"user_name": given(person), "app_version": given(version), "platform": runs_on}
    return extraction(draw, document, facts, hint=draw.choice(["", one_of("platform", options)]))


@FAMILIES.add
def dutch_condition_in_english(draw):
    conditions = {"nieuw": "new", "gebruikt": "used", "defect": "broken"}
    (dutch, english), price = draw.entry(conditions), draw.randint(40, 480)
    city = draw.choice(["Utrecht", "Leiden", "Breda", "Delft"])
    document = (
        f"Stadsfiets te koop\nConditie: {dutch}\nPrijs: {price} euro\nStad: {city}\n"
        f"{draw.randint(3, 8)} versnellingen, alleen ophalen.\nVraag naar {draw.person()}."
    )
    condition = target(enum(conditions.values()), dutch, english)
    facts = {"condition": condition, "price": given(price), "city": given(city)}
    return extraction(draw, document, facts, **as_pydantic("Listing", facts))
