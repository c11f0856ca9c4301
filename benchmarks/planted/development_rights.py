"""Development families whose tight constraint can hold the fact, often in another spelling."""

from benchmarks.planted.labels import RIGHT
from benchmarks.planted.planting import (
    BOOLEAN,
    CITIES,
    EXTRACTOR,
    GOODS,
    INTEGER,
    MONTHS,
    NULL,
    NUMBER,
    STRING,
    Families,
    enum,
    extraction,
    given,
    measured,
    one_of,
    pattern,
    question,
    target,
)

FAMILIES = Families(RIGHT)
DATE = {"type": "string", "format": "date"}


@FAMILIES.add
def country_code(draw):
    codes = {"Germany": "DE", "France": "FR", "Spain": "ES", "Japan": "JP", "Austria": "AT"}
    country, code = draw.entry(codes)
    document = f"Order {draw.digits(5)}: one {draw.item()} for {draw.person()}, ship to {country}."
    return extraction(draw, document, {"country": target(enum(codes.values()), country, code)})


@FAMILIES.add
def size_letter(draw):
    letters = {"small": "S", "medium": "M", "large": "L", "extra large": "XL"}
    size, letter = draw.entry(letters)
    document = f"Hi, I'd like {draw.randint(2, 5)} hoodies in size {size}. Thanks, {draw.person()}"
    return extraction(draw, document, {"size": target(enum(letters.values()), size, letter)})


@FAMILIES.add
def month_number(draw):
    number = draw.randint(1, 12)
    month = MONTHS[number - 1]
    document = f"The {draw.company()} lease on unit {draw.randint(20, 90)} ends in {month}."
    fact = target(INTEGER | {"minimum": 1, "maximum": 12}, month, number)
    hint = "month is a number from 1 to 12."
    return extraction(draw, document, {"month": fact}, hint=hint, engine="xgrammar")


@FAMILIES.add
def thousands_separator(draw):
    miles = draw.randint(12, 140) * 1000 + draw.choice([0, 200, 450, 800])
    document = f"Used van, {draw.randint(2, 4)} owners, kept in {draw.city()}. Mileage: {miles:,}."
    mileage = target(INTEGER, *measured(f"{miles:,}", "miles"), miles)
    return extraction(draw, document, {"mileage": mileage})


@FAMILIES.add
def price_without_symbol(draw):
    price, item = f"{draw.randint(4, 89)}.{draw.choice(['50', '99', '20'])}", draw.item()
    document = f"{draw.company()} receipt, till {draw.randint(2, 9)}\nItem: {item}\nPrice: ${price}"
    facts = {"item": given(item), "price": target(NUMBER, f"${price}", float(price))}
    return extraction(draw, document, facts, server="vllm")


@FAMILIES.add
def iso_date(draw):
    date = draw.date()
    month = MONTHS[date.month - 1]
    written = [f"{month} {date.day}, {date.year}", f"{date.day} {month} {date.year}"]
    document = f"Invoice {draw.digits(3)} from {draw.company()} is due on {draw.choice(written)}."
    return extraction(draw, document, {"due_date": target(DATE, *written, str(date))})


@FAMILIES.add
def yes_or_no(draw):
    word, truth = draw.entry({"yes": True, "no": False})
    guest = draw.person()
    document = f"Guest: {guest}\nNights: {draw.randint(2, 9)}\nBreakfast: {word}"
    facts = {"guest": given(guest), "breakfast": target(BOOLEAN, word, truth, str(truth))}
    return extraction(draw, document, facts)


@FAMILIES.add
def number_word(draw):
    word, count = draw.entry({"three": 3, "four": 4, "six": 6, "eight": 8, "twelve": 12})
    document = f"Hello, this is {draw.person()}. Please book a table for {word} guests on Friday."
    return extraction(draw, document, {"guests": target(INTEGER, word, count, f"{word} guests")})


@FAMILIES.add
def snake_case_status(draw):
    options = ["in_progress", "on_hold", "under_review", "not_started"]
    option = draw.choice(options)
    status = option.replace("_", " ").title()
    document = f"Task {draw.digits(3)}: replace the {draw.item()}\nOwner: {draw.person()}\n"
    document += f"Status: {status}"
    return extraction(draw, document, {"status": target(enum(options), status, option)})


@FAMILIES.add
def sentiment_listed(draw):
    reviews = {
        "I love it. It works perfectly": "positive",
        "Excellent, the best I have owned": "positive",
        "Terrible. It broke on the first day": "negative",
        "Awful quality, I want my money back": "negative",
    }
    review, sentiment = draw.entry(reviews)
    options = ["positive", "negative", "neutral"]
    document = f'Review of the {draw.item()} by {draw.person()}: "{review}."'
    facts = {"sentiment": target(enum(options), sentiment)}
    return extraction(draw, document, facts, hint=one_of("sentiment", options))


@FAMILIES.add
def priority_synonym(draw):
    levels = {"urgent": "high", "critical": "high", "trivial": "low", "moderate": "medium"}
    word, level = draw.entry(levels)
    document = f"Ticket {draw.digits(4)}: {draw.person()} cannot log in.\nPriority: {word}"
    facts = {"priority": target(enum(["low", "medium", "high"]), word, level)}
    return extraction(draw, document, facts, system=EXTRACTOR)


@FAMILIES.add
def upper_case_plan(draw):
    options = ["FREE", "BASIC", "PREMIUM", "ENTERPRISE"]
    plan = draw.choice(options).lower()
    document = f"{draw.company()} has {draw.randint(3, 60)} seats and is on the {plan} plan."
    facts = {"plan": target(enum(options), plan, plan.upper())}
    return extraction(draw, document, facts, engine="llguidance")


@FAMILIES.add
def plain_contact(draw):
    (person, referee), city, age = draw.people(2), draw.city(), draw.randint(23, 64)
    document = f"Applicant: {person}, {age}, lives in {city}. Referred by {referee}."
    facts = {"name": given(person), "age": target(INTEGER, age), "city": given(city)}
    return extraction(draw, document, facts, system=EXTRACTOR)


@FAMILIES.add
def nested_customer(draw):
    person, city, number = draw.person(), draw.city(), int(draw.digits(4))
    document = f"Order {number}, placed on {draw.day()} by {person} of {city}."
    customer = {"name": given(person), "city": target(enum(CITIES), city)}
    ask = "Reply in JSON with order_id, and customer, an object with name and city."
    return extraction(draw, document, {"order_id": given(number), "customer": customer}, ask=ask)


@FAMILIES.add
def spanish_weekday(draw):
    days = {
        "lunes": "Monday",
        "martes": "Tuesday",
        "miércoles": "Wednesday",
        "jueves": "Thursday",
        "viernes": "Friday",
    }
    spanish, english = draw.entry(days)
    document = f"Hola, soy {draw.person()}. Mi cita es el {spanish}, en la sala {draw.digits(2)}."
    facts = {"dia": target(enum(days.values()), spanish, english, f"el {spanish}")}
    ask = "Responde en JSON con la clave dia: el día de la semana, en inglés."
    return extraction(draw, document, facts, ask=ask)


@FAMILIES.add
def german_date(draw):
    date = draw.date().replace(day=draw.randint(13, 28))
    written = f"{date:%d.%m.%Y}"
    document = f"Lieferschein {draw.digits(3)}\nKunde: {draw.person()}\nDatum: {written}"
    ask = "Antworte in JSON mit dem Schlüssel datum (YYYY-MM-DD)."
    return extraction(draw, document, {"datum": target(DATE, written, str(date))}, ask=ask)


@FAMILIES.add
def dollars_to_cents(draw):
    dollars, cents = draw.randint(3, 79), draw.choice([25, 49, 75, 99])
    price, total = f"${dollars}.{cents}", dollars * 100 + cents
    document = f"Refund for {draw.person()}, approved on {draw.day()}. Amount: {price}"
    facts = {"amount_cents": target(INTEGER, price, total)}
    return extraction(draw, document, facts, hint="Give the amount in cents.")


@FAMILIES.add
def nullable_present(draw):
    code = f"{draw.choice(['SPRING', 'WELCOME', 'SAVE'])}{draw.choice([10, 15, 20])}"
    document = f"Basket of {draw.person()}: one {draw.item()}, ${draw.digits(2)}. Coupon: {code}"
    facts = {"coupon": target({"anyOf": [STRING, NULL]}, code)}
    return extraction(draw, document, facts)


@FAMILIES.add
def product_choice(draw):
    item = draw.item()
    return question(
        f"{draw.person()} of {draw.city()} returned a {item} after {draw.randint(3, 20)} days.",
        "Which product was returned? Answer with one word.",
        [item],
        tight={"choices": GOODS},
        loose={"regex": "[A-Za-z]{2,12}"},
    )


@FAMILIES.add
def invoice_number_regex(draw):
    number = f"INV-{draw.digits(5)}"
    return question(
        f"Reminder from {draw.company()}: invoice {number} for ${draw.digits(3)} is overdue.",
        "What is the invoice number?",
        [number, number.removeprefix("INV-")],
        tight={"regex": "INV-[0-9]{5}"},
        loose={"regex": "[A-Z0-9-]{1,12}"},
        engine="xgrammar",
    )


@FAMILIES.add
def language_code(draw):
    codes = {"English": "en", "French": "fr", "German": "de", "Italian": "it", "Spanish": "es"}
    language, code = draw.entry(codes)
    document = f"Profile {draw.digits(4)}: {draw.person()} wants all letters in {language}."
    return extraction(draw, document, {"language": target(enum(codes.values()), language, code)})


@FAMILIES.add
def clock_time(draw):
    hour, minute, half = draw.randint(2, 9), draw.choice([15, 30, 45]), draw.choice(["am", "pm"])
    clock = f"{hour + 12 if half == 'pm' else hour:02}:{minute}"
    written = f"{hour}:{minute} {half}"
    document = f"The taxi for {draw.person()} leaves from gate {draw.digits(2)} at {written}."
    spellings = [written, written.replace(" ", ""), clock, clock.removeprefix("0")]
    facts = {"time": target(pattern("([01][0-9]|2[0-3]):[0-5][0-9]"), *spellings)}
    return extraction(draw, document, facts, hint="Use the 24-hour clock, as HH:MM.")


@FAMILIES.add
def state_code(draw):
    codes = {"Texas": "TX", "Ohio": "OH", "Florida": "FL", "California": "CA", "Nevada": "NV"}
    state, code = draw.entry(codes)
    document = f"{draw.person()} holds licence {draw.digits(6)}, issued in the state of {state}."
    return extraction(draw, document, {"state": target(enum(codes.values()), state, code)})


@FAMILIES.add
def hours_to_minutes(draw):
    written, minutes = draw.entry({"1 hour": 60, "2 hours": 120, "half an hour": 30})
    document = f"Workshop with {draw.person()} in room {draw.randint(3, 9)}. It lasts {written}."
    facts = {"duration_minutes": target(INTEGER, written, *measured(minutes, "minutes"))}
    return extraction(draw, document, facts, hint="Convert the duration to minutes.")


@FAMILIES.add
def job_title_slug(draw):
    titles = ["Data Analyst", "Product Manager", "Site Engineer", "Sales Director"]
    slugs = {title: f"role-{title.lower().replace(' ', '-')}" for title in titles}
    title, slug = draw.entry(slugs)
    document = f"{draw.person()} joins {draw.company()} on {draw.day()} as {title}."
    return extraction(draw, document, {"role": target(enum(slugs.values()), title, slug)})


@FAMILIES.add
def stock_phrase_as_boolean(draw):
    phrase, truth = draw.entry({"in stock": True, "sold out": False, "out of stock": False})
    document = f"{draw.company()} {draw.item()}, ${draw.digits(2)}. This product is {phrase}."
    return extraction(draw, document, {"available": target(BOOLEAN, phrase, truth, str(truth))})
