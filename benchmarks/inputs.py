"""What the benchmarks run. None of it is among the samples or the labelled cases."""

import random

TEXT, WHOLE, NUMBER = {"type": "string"}, {"type": "integer"}, {"type": "number"}
NAMES = ["Amara Obi", "Tomas Berg", "Mei Tanaka", "Ivan Petrov", "Sofia Marin", "Liam Doyle"]
CITIES = ["Lagos", "Uppsala", "Osaka", "Varna", "Cadiz", "Galway", "Quito", "Perth"]
GOODS = ["lamps", "chairs", "kettles", "rugs", "mirrors", "clocks", "vases"]


def record(**properties):
    return {"type": "object", "properties": properties, "required": list(properties)}


def order(seed):
    pick = random.Random(seed)
    return (
        f"{pick.choice(NAMES)} from {pick.choice(CITIES)} ordered {pick.randint(2, 90)} "
        f"{pick.choice(GOODS)} for {pick.randint(20, 900)}.{pick.randint(10, 99)} euros."
    )


def extraction(seed):
    task = "Extract the order as JSON with the keys customer, city, item, quantity and total."
    schema = record(customer=TEXT, city=TEXT, item=TEXT, quantity=WHOLE, total=NUMBER)
    return {"prompt": f"{task}\n{order(seed)}", "schema": schema, "max_tokens": 96}


def kinds(seed):
    """One case of each kind. Each seed gives other prompts."""
    text = order(seed)
    nested = record(
        customer=record(name=TEXT, city=TEXT),
        lines={"type": "array", "items": record(item=TEXT, quantity=WHOLE), "maxItems": 2},
    )
    return {
        "extraction": extraction(seed),
        "classification": {
            "prompt": f"{text} Is this message a complaint, an order or a question?",
            "choices": ["complaint", "order", "question"],
            "max_tokens": 8,
        },
        "nested": {
            "prompt": f"{text} Give JSON with the customer's name and city, and the order's lines.",
            "schema": nested,
            "max_tokens": 96,
        },
        "regex": {
            "prompt": f"{text} Make up an order number like AB-1234, then a date like 2031-01-31.",
            "regex": r"[A-Z]{2}-\d{4} \d{4}-\d{2}-\d{2}",
            "max_tokens": 32,
        },
        "free text": {
            "prompt": f"{text} Write a warm thank-you note, as JSON with the key note.",
            "schema": record(note=TEXT),
            "max_tokens": 64,
        },
    }


def long_prompt(seed, orders=40):
    lines = "\n".join(order(1000 * seed + line) for line in range(orders))
    prompt = f"{lines}\nDid anyone order lamps? Answer Yes or No."
    return {"prompt": prompt, "choices": ["Yes", "No"], "max_tokens": 4}


def long_output(steps):
    prompt = "Tell a long story about a lighthouse."
    return {
        "prompt": prompt,
        "regex": "[A-Za-z ,.]+#",
        "max_tokens": steps,
        "temperature": 1,
        "seed": 1,
    }
