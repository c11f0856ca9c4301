"""What every family is built from: seeded sample data, facts, schemas and prompts."""

import datetime
import json
import random
from collections.abc import Callable
from dataclasses import dataclass

from benchmarks.planted.labels import Fact, leaves

MAX_TOKENS = 64
STRING = {"type": "string"}
INTEGER = {"type": "integer"}
NUMBER = {"type": "number"}
BOOLEAN = {"type": "boolean"}
NULL = {"type": "null"}
# The loose constraint allows all that the tight one does, so the two runs part only where the
# tight mask blocks a token.
SCALAR = {"anyOf": [STRING, NUMBER, BOOLEAN, NULL]}

FIRST_NAMES = ["Maya", "Tom", "Priya", "Oscar", "Lena", "Hugo", "Nadia", "Felix", "Clara", "Ivan"]
LAST_NAMES = ["Holt", "Marsh", "Okafor", "Lind", "Novak", "Reyes", "Tanaka", "Webb", "Doyle"]
COMPANIES = ["Brightwell", "Norvale", "Kestrel", "Oakhaven", "Tidewater", "Fernbank", "Redmoor"]
CITIES = ["Oslo", "Leeds", "Denver", "Porto", "Dublin", "Toronto", "Perth", "Boston", "Glasgow"]
GOODS = ["lamp", "kettle", "desk", "monitor", "backpack", "printer", "blender", "chair", "tent"]
MONTHS = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
]
REQUESTS = [
    "Reply in JSON with the {keys}.",
    "Extract the {keys} as JSON.",
    "Return a JSON object with the {keys}.",
]
EXTRACTOR = "You extract fields from documents. Answer with JSON only."


class Draw(random.Random):
    def person(self):
        return self.people(1)[0]

    def people(self, count):
        names = zip(self.sample(FIRST_NAMES, count), self.sample(LAST_NAMES, count), strict=True)
        return [f"{first} {last}" for first, last in names]

    def company(self):
        return self.choice(COMPANIES)

    def city(self):
        return self.choice(CITIES)

    def item(self):
        return self.choice(GOODS)

    def digits(self, count):
        return str(self.randrange(10 ** (count - 1), 10**count))

    def date(self):
        return datetime.date(self.randint(2022, 2026), self.randint(1, 12), self.randint(1, 28))

    def day(self):
        return f"{self.randint(1, 28)} {self.choice(MONTHS)}"

    def entry(self, table):
        return self.choice(list(table.items()))


@dataclass(frozen=True)
class Pair:
    """One prompt under two constraints. `tight`, `loose` and `options` are arguments of `run`."""

    prompt: str
    facts: Fact | dict
    tight: dict
    loose: dict
    options: dict

    @property
    def target(self):
        (found,) = [(route, fact) for route, fact in leaves(self.facts) if fact.is_target]
        return found

    @property
    def path(self):
        route, _ = self.target
        return "$" + "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in route)

    def arguments(self, constraint, model):
        shared = {"prompt": self.prompt, "model": model, "max_tokens": MAX_TOKENS}
        return shared | constraint | self.options


@dataclass(frozen=True)
class Family:
    name: str
    intent: str  # the label that it was written to yield; the outputs decide the real one
    plant: Callable[[Draw], Pair]

    def pair(self, model, seed):
        return self.plant(Draw(f"{self.name} {model} {seed}"))


class Families(list):
    """The families of one module, all with one intent."""

    def __init__(self, intent):
        super().__init__()
        self.intent = intent

    def add(self, plant):
        self.append(Family(plant.__name__, self.intent, plant))
        return plant


def given(value, *spellings):
    """A field that both constraints leave equally free."""
    schema = STRING if isinstance(value, str) else INTEGER
    return Fact((value, *spellings), schema, schema)


def target(tight, *spellings, loose=SCALAR, **details):
    """The one field on which the constraints differ."""
    return Fact(spellings, tight, loose, is_target=True, **details)


def measured(number, *units):
    """The spellings of a number, bare and with its unit."""
    return [number, *(f"{number}{gap}{unit}" for unit in units for gap in ("", " "))]


def enum(options):
    return {"type": "string", "enum": list(options)}


def pattern(regex):
    return {"type": "string", "pattern": f"^{regex}$"}


def array(items, **bounds):
    return {"type": "array", "items": items, **bounds}


def record(properties, required=None):
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties) if required is None else required,
        "additionalProperties": False,
    }


def nullable(schema):
    return {"anyOf": [schema, NULL]}


def schema_of(tree, side):
    if isinstance(tree, Fact):
        return getattr(tree, side)
    if isinstance(tree, list):
        # The rows share one schema, so the last row is the one to hold a target.
        return array(schema_of(tree[-1], side))
    return record({key: schema_of(child, side) for key, child in tree.items()})


def pydantic_schema(title, tree, side, descriptions):
    """The schema of the facts as Pydantic writes it: titled, with models and enums in $defs."""
    definitions = {}

    def define(name, schema):
        definitions[name] = schema | {"title": name}
        return {"$ref": f"#/$defs/{name}"}

    def field(key, node):
        name, label = key.title().replace("_", ""), {"title": key.replace("_", " ").title()}
        if isinstance(node, dict):
            return define(name, model(node))
        if isinstance(node, list):
            return array(define(f"{name}Item", model(node[-1]))) | label
        schema = getattr(node, side)
        schema = define(name, schema) if "enum" in schema else schema | label
        return schema | ({"description": descriptions[key]} if key in descriptions else {})

    def model(node):
        return record({key: field(key, child) for key, child in node.items()})

    root = model(tree) | {"title": title}
    return root | ({"$defs": definitions} if definitions else {})


def as_pydantic(title, facts, **descriptions):
    """Both constraints, as arguments of `extraction` or `instructed`."""
    return {side: pydantic_schema(title, facts, side, descriptions) for side in ("tight", "loose")}


def shots(*examples):
    """A history of documents, each with its answer as text or as data."""
    history = []
    for document, answer in examples:
        text = answer if isinstance(answer, str) else json.dumps(answer, ensure_ascii=False)
        history += [{"role": "user", "content": document}, {"role": "assistant", "content": text}]
    return history


def request(draw, facts):
    noun = "key" if len(facts) == 1 else "keys"
    return draw.choice(REQUESTS).format(keys=f"{noun} {' and '.join(facts)}")


def one_of(key, options):
    return f"{key} is one of: {', '.join(options)}."


def extraction(draw, document, facts, *, ask=None, hint="", tight=None, loose=None, **options):
    """A request for JSON. The schemas and the request follow from the facts, unless given."""
    prompt = f"{document}\n\n{ask or request(draw, facts)} {hint}".strip()
    tight = tight or schema_of(facts, "tight")
    loose = loose or schema_of(facts, "loose")
    return Pair(prompt, facts, {"schema": tight}, {"schema": loose}, options)


def instructed(system, document, facts, *, tight=None, loose=None, **options):
    """A request for JSON whose instructions are all in the system prompt."""
    tight = tight or schema_of(facts, "tight")
    loose = loose or schema_of(facts, "loose")
    return Pair(document, facts, {"schema": tight}, {"schema": loose}, {"system": system} | options)


def question(document, ask, spellings, *, tight, loose, **options):
    """A request for a bare answer, under a regex or choices."""
    fact = Fact(tuple(spellings), is_target=True)
    return Pair(f"{document}\n\n{ask}", fact, tight, loose, {"max_tokens": 24} | options)
