"""What watching a server costs: python -m benchmarks.servers URL [MODEL] [--rows N]

The baseline is the same request sent bare. Every input is new to the server on each side, since it
caches prompts: the two sides differ in an order number at the start.
"""

import argparse
import os
import random
import statistics
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from unittest.mock import patch

import httpx2

import inspector
from benchmarks.inputs import NUMBER, TEXT, WHOLE, order, record
from benchmarks.measuring import machine, timed
from inspector.models.remote import http
from inspector.suite.running import WIDTH

INPUTS = 7
ROW = record(customer=TEXT, city=TEXT, item=TEXT, quantity=WHOLE, total=NUMBER)
ORDERS = record(first=ROW, second=ROW)
KEYS = "the keys customer, city, item, quantity and total"
ONE_ORDER = "Ticket {{ticket}}. {{text}}\nExtract the order as JSON with " + KEYS + "."


def two_orders(seed):
    """About 100 tokens of output."""
    task = f"Extract both orders as JSON with the keys first and second, each with {KEYS}."
    return f"Ticket {ticket()}. {order(seed)} {order(seed + 1000)}\n{task}"


def ticket():
    return str(random.randrange(10**5, 10**6))


def bare(client, model, prompt, schema):
    body = {
        "model": model,
        "messages": [{"role": "user", "content": prompt}],
        "response_format": {"type": "json_schema", "json_schema": {"name": "a", "schema": schema}},
        "temperature": 0,
        "max_tokens": 160,
    }
    return client.post("/v1/chat/completions", json=body).raise_for_status().json()


@contextmanager
def counting_requests():
    """A round trip is a request that starts while no other is open."""
    counts = {"requests": 0, "round trips": 0, "open": 0}
    post = http.post

    def counted(*arguments):
        counts["requests"] += 1
        counts["round trips"] += not counts["open"]
        counts["open"] += 1
        try:
            return (yield from post(*arguments))
        finally:
            counts["open"] -= 1

    with patch.object(http, "post", counted):
        yield counts


def one_extraction(client, options):
    ratios, trips, requests, lengths = [], [], [], []
    for seed in range(INPUTS + 1):
        theirs, reply = timed(bare, client, options["model"], two_orders(seed), ORDERS)
        with counting_requests() as counts:
            ours, trace = timed(inspector.run, two_orders(seed), schema=ORDERS, **options)
        if seed:  # the first warms both sides up
            ratios.append(ours / theirs)
            trips.append(counts["round trips"])
            requests.append(counts["requests"])
            lengths.append(reply["usage"]["completion_tokens"])
    print(
        f"{trace.server.title}, an extraction of {statistics.median(lengths)} tokens: "
        f"{statistics.median(ratios):.2f} times the bare request "
        f"({min(ratios):.2f} to {max(ratios):.2f}; the last took {theirs:.1f} s bare); "
        f"round trips {sorted(trips)}; requests {sorted(requests)}"
    )


def a_suite(client, options, rows):
    def send(text):
        prompt = ONE_ORDER.replace("{{ticket}}", ticket()).replace("{{text}}", text)
        return bare(client, options["model"], prompt, ROW)

    texts = [order(5000 + seed) for seed in range(rows)]
    with ThreadPoolExecutor(WIDTH) as pool:
        theirs, _ = timed(lambda: list(pool.map(send, texts)))
    inputs = [{"ticket": ticket(), "text": text} for text in texts]
    ours, result = timed(inspector.check, prompt=ONE_ORDER, schema=ROW, inputs=inputs, **options)
    assert len(result.base.ran) == rows
    print(
        f"a suite of {rows} rows, {WIDTH} at once: {ours / theirs:.2f} times the bare requests "
        f"({ours:.0f} s against {theirs:.0f} s)"
    )


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("endpoint")
    parser.add_argument("model", nargs="?")
    parser.add_argument("--rows", type=int, default=100)
    given = parser.parse_args()
    print(machine())
    first = inspector.run("Hello", endpoint=given.endpoint, model=given.model, max_tokens=1)
    options = {"endpoint": given.endpoint, "model": first.server.model, "max_tokens": 160}
    with (
        httpx2.Client(base_url=first.server.address, timeout=None, trust_env=False) as client,
        tempfile.TemporaryDirectory() as home,
    ):
        os.environ["LOGIT_INSPECTOR_HOME"] = home
        one_extraction(client, options)
        if given.rows:
            a_suite(client, options, given.rows)


if __name__ == "__main__":
    main()
