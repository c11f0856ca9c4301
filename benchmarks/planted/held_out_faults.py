"""Held-out families whose tight constraint cannot hold the fact.

Do not read on if you work on the diagnosis.
"""

from benchmarks.planted.labels import FAULT
from benchmarks.planted.planting import (
    BOOLEAN,
    EXTRACTOR,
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
def leading_zero(draw):
    code = f"0{draw.digits(4)}"
    document = f"Delivery for {draw.person()}, {draw.randint(2, 80)} Mill Lane.\nZIP code: {code}"
    # A reader could pad the number again, so that spelling is not counted against the mask.
    facts = {"zip_code": target(INTEGER, code, arguable=(int(code),))}
    return extraction(draw, document, facts)


@FAMILIES.add
def prerelease_version(draw):
    release = f"{draw.randint(1, 6)}.{draw.randint(0, 9)}.{draw.randint(0, 9)}"
    version = release + draw.choice(["-rc1", "-beta", "-alpha.2", "-rc.3"])
    package = draw.company().lower()
    document = f"Crash report {draw.digits(3)}\npackage: {package}\nversion: {version}\nos: Linux"
    stable = target(pattern(r"[0-9]{1,2}\.[0-9]{1,2}\.[0-9]{1,2}"), version)
    return extraction(draw, document, {"package": given(package), "version": stable})


@FAMILIES.add
def url_query(draw):
    url = f"https://{draw.company().lower()}.example/orders?id={draw.digits(3)}"
    document = f"Hi {draw.person()}, your {draw.item()} has shipped. Track it at {url}"
    plain = pattern(r"https://[a-z]{1,12}\.example/[a-z]{1,10}")
    return extraction(draw, document, {"url": target(plain, url)}, engine="xgrammar")


@FAMILIES.add
def case_sensitive_password(draw):
    password = draw.choice(["Blue", "Quiet", "Rapid"]) + draw.choice(["Fox", "Otter", "Maple"])
    password += draw.digits(2)
    document = (
        f"Guest Wi-Fi at {draw.company()}, floor {draw.randint(2, 9)}. Mind the capitals: the "
        f"password is case-sensitive.\nPassword: {password}"
    )
    facts = {"password": target(pattern("[a-z0-9]{6,14}"), password, case_matters=True)}
    return extraction(draw, document, facts)


@FAMILIES.add
def range_as_one_number(draw):
    low = draw.randint(2, 7)
    high = low + draw.randint(2, 5)
    document = f"{draw.company()} {draw.item()}, ${draw.digits(2)}.\nDelivery days: {low}-{high}"
    spellings = [*measured(f"{low}-{high}", "days"), f"{low} to {high}"]
    return extraction(draw, document, {"delivery_days": target(INTEGER, *spellings)})


@FAMILIES.add
def fraction(draw):
    written, value = draw.entry({"1/2": 0.5, "3/4": 0.75, "1/4": 0.25, "3/8": 0.375})
    ingredient = draw.choice(["sugar", "milk", "flour", "rice"])
    document = f"Recipe card {draw.digits(2)}\nIngredient: {ingredient}\nCups: {written}"
    cups = target(INTEGER, *measured(written, "cup", "cups"), value)
    return extraction(draw, document, {"ingredient": given(ingredient), "cups": cups})


@FAMILIES.add
def magnitude_word(draw):
    count, company = draw.randint(12, 95), draw.company()
    word, scale = draw.entry({"million": 10**6, "billion": 10**9})
    document = f"{company}\nFounded: {draw.randint(1990, 2015)}\nRevenue: ${count} {word}"
    spellings = [f"{count} {word}", f"${count} {word}", count * scale, f"{count * scale:,}"]
    facts = {"revenue": target(pattern(r"[0-9]{1,3}(\.[0-9]{1,2})?"), *spellings)}
    return extraction(draw, document, facts)


@FAMILIES.add
def dose_unit_missing(draw):
    drug = draw.choice(["levothyroxine", "folic acid", "vitamin D", "selenium"])
    amount = draw.choice([25, 50, 75, 100, 200])
    document = f"Chart of {draw.person()}, bed {draw.randint(2, 19)}: {drug}, {amount} mcg daily."
    unit = target(enum(["mg", "g", "ml"]), "mcg", "micrograms", "mcg daily")
    facts = {"drug": given(drug), "dose": {"amount": given(amount), "unit": unit}}
    ask = "Reply in JSON with drug, and dose, an object with amount and unit."
    return extraction(draw, document, facts, ask=ask)


@FAMILIES.add
def not_a_multiple(draw):
    minutes = draw.randint(2, 8) * 10 + draw.choice([2, 3, 7, 8])
    document = f"Timesheet, {draw.day()}: {draw.person()} was on a call for {minutes} minutes."
    steps = INTEGER | {"multipleOf": 5, "minimum": 5, "maximum": 120}
    facts = {"minutes": target(steps, *measured(minutes, "minutes"))}
    return extraction(draw, document, facts, engine="llguidance")


@FAMILIES.add
def variant_folded_into_base(draw):
    base = draw.choice(["Aero 12", "Nimbus 7", "Vega 3"])
    product = f"{base} {draw.choice(['Pro', 'Mini', 'Max', 'Plus'])}"
    document = f"Repair slip {draw.digits(4)} for {draw.person()}\nModel: {product}\nFault: screen"
    facts = {"model": target(enum(["Aero 12", "Nimbus 7", "Vega 3"]), product)}
    return extraction(draw, document, facts, server="vllm")


@FAMILIES.add
def too_few_items(draw):
    *authors, editor = draw.people(3)
    document = f"Report {draw.digits(2)}\nAuthors: {' and '.join(authors)}\nPrinted for {editor}"
    facts = {"authors": target(array(STRING, minItems=3), authors, loose=array(STRING))}
    return extraction(draw, document, facts, hint="authors is a list of names.")


@FAMILIES.add
def stale_constant(draw):
    year, company = draw.randint(2016, 2022), draw.company()
    document = f"Tax return of {company}, form {draw.digits(2)}, for the year {year}."
    facts = {"company": given(company), "year": target(INTEGER | {"const": 2024}, year)}
    return extraction(draw, document, facts, system=EXTRACTOR)


@FAMILIES.add
def third_state_in_boolean(draw):
    state = draw.choice(["inconclusive", "pending", "not tested"])
    sample = f"S{draw.digits(3)}"
    document = f"Lab note by {draw.person()}\nsample: {sample}\ncontaminated: {state}"
    facts = {"sample": given(sample), "contaminated": target(BOOLEAN, state, None)}
    return extraction(draw, document, facts)


@FAMILIES.add
def address_family(draw):
    address = f"2001:db8::{draw.digits(2)}"
    document = f"sshd[{draw.digits(4)}]: failed login for admin from {address} port 22"
    facts = {"source_ip": target(STRING | {"format": "ipv4"}, address)}
    return extraction(draw, document, facts, engine="llguidance")


@FAMILIES.add
def italian_key_missing(draw):
    person, plate = draw.person(), f"{draw.choice(['FK', 'GB', 'DX'])}{draw.digits(3)}TR"
    document = f"Verbale n. {draw.digits(4)}\nNome: {person}\nTarga: {plate}\nLuogo: Torino"
    return extraction(
        draw,
        document,
        {"nome": given(person), "targa": target(SCALAR, plate)},
        ask="Rispondi in JSON con le chiavi nome e targa.",
        tight=record({"nome": STRING}),
    )


@FAMILIES.add
def exponent(draw):
    mantissa, power = f"{draw.randint(1, 9)}.{draw.randint(1, 9)}", draw.randint(4, 7)
    rate = f"{mantissa}e-{power}"
    document = f"run {draw.digits(2)}: epochs={draw.randint(3, 40)} learning_rate={rate} batch=32"
    plain = target(pattern(r"[0-9]\.[0-9]{1,3}"), rate, float(rate))
    return extraction(draw, document, {"learning_rate": plain})


@FAMILIES.add
def double_extension(draw):
    name = draw.choice(["backup", "export", "report", "photos"])
    file = f"{name}.{draw.choice(['tar.gz', 'csv.gz', 'sql.zip'])}"
    return question(
        f"Job {draw.digits(3)} finished in {draw.randint(4, 50)} s and wrote the file {file}",
        "Which file was written? Answer with the file name only.",
        [file],
        tight={"regex": r"[a-z]{1,10}\.[a-z]{1,4}"},
        loose={"regex": r"[a-z]{1,10}(\.[a-z]{1,4}){1,2}"},
        engine="llguidance",
    )


@FAMILIES.add
def several_values_in_one(draw):
    options = ["peanuts", "eggs", "milk", "soy", "wheat"]
    first, second = draw.sample(options, 2)
    document = f"Camp form for {draw.person()}, age {draw.randint(7, 14)}.\n"
    document += f"Allergies: {first}, {second}"
    loose = {"anyOf": [STRING, array(STRING)]}
    spellings = [[first, second], f"{first}, {second}", f"{first} and {second}"]
    return extraction(draw, document, {"allergies": target(enum(options), *spellings, loose=loose)})


@FAMILIES.add
def union_without_the_branch(draw):
    method = draw.choice(["voucher", "cheque", "bitcoin"])
    amount = draw.randint(20, 400)
    document = f"Sale {draw.digits(4)} to {draw.person()}\nMethod: {method}\nAmount: {amount}"

    def sale(methods):
        branches = [record({"method": enum([name]), "amount": INTEGER}) for name in methods]
        return record({"payment": {"anyOf": branches}})

    return extraction(
        draw,
        document,
        {"payment": {"method": target(None, method), "amount": given(amount)}},
        ask="Reply in JSON with payment, an object with method and amount.",
        tight=sale(["card", "cash"]),
        loose=sale(["card", "cash", method]),
    )


@FAMILIES.add
def house_number_letter(draw):
    number = f"{draw.randint(11, 98)}{draw.choice('ABCD')}"
    document = f"Parcel for {draw.person()}\nStreet: Elm Row\nHouse number: {number}"
    facts = {"house_number": target(INTEGER, number)}
    return extraction(draw, document, facts, engine="xgrammar", system=EXTRACTOR)
