"""What a real vLLM was asked and answered, and how far its traces are from local ones.

scripts/record_vllm.py runs the same work on a live server, and writes the file.
"""

import gzip
import json
from pathlib import Path

import inspector
from benchmarks.diagnosis import labelled
from inspector.models.remote.http import Rejected

RECORDING = Path(__file__).parent / "fixtures" / "vllm.json.gz"
COMPARED = ("decimal-in-integer", "enum-missing", "clean-city", "shared-prefix", "chinese-enum")
PARCEL = "The parcel weighs 2.75 kg. Reply in JSON with the key weight_kg."
WEIGHT = {
    "type": "object",
    "properties": {"weight_kg": {"type": "integer"}},
    "required": ["weight_kg"],
}


def starter_cases():
    return {each.case.name: each.case.replace(engine="auto") for each in labelled("starter")}


def pasted(endpoint, **settings):
    body = {"messages": [{"role": "user", "content": PARCEL}], "max_tokens": 24, **settings}
    return inspector.run(inspector.read_request(json.dumps(body)).case, endpoint=endpoint)


def work(endpoint):
    """All that the tests look at, by name."""
    cases = starter_cases()
    done = {name: inspector.run(cases[name], endpoint=endpoint) for name in COMPARED}
    parcel = done["decimal-in-integer"]
    step = parcel.findings[0].step
    schema = {"structured_outputs": {"json": WEIGHT}}
    decimal = WEIGHT | {"properties": {"weight_kg": {"type": "number"}}}
    return done | {
        "fixed": parcel.try_fixes(parcel.fixes()[:1])[0],
        "branch": parcel.branch(step - 1, "41"),
        "looked up": parcel.look_up(step, ".75"),
        "replayed": inspector.replay('{"weight_kg": 275}', parcel.case),
        "ignored": pasted(endpoint, guided_json=WEIGHT, temperature=0),
        "penalised": pasted(endpoint, **schema, temperature=0, repetition_penalty=1.3),
        "sampled": pasted(endpoint, structured_outputs={"json": decimal}, seed=22),
        "refused": inspector.run(cases["ignored-keywords"], endpoint=endpoint, max_tokens=4),
    }


def largest_difference(remote, local):
    """In p and q of each token that both list, and in the allowed mass."""
    differences = [0.0]
    for step, exact in zip(remote.steps, local.steps, strict=True):
        differences.append(abs(step.allowed_mass - exact.allowed_mass))
        by_id = {each.token: each for each in exact.candidates}
        for each in step.candidates:
            if (same := by_id.get(each.token)) and each.allowed is not None:
                differences.append(abs(each.score - same.score))
                differences.append(abs(each.constrained_score - same.constrained_score))
    return max(differences)


def key_of(path, body):
    return json.dumps([path, body], sort_keys=True)


def replaying():
    """In place of `http.get` and `http.post`. A request that was never recorded is an error."""
    replies = json.loads(gzip.decompress(RECORDING.read_bytes()))

    def exchange(address, path, body=None):
        yield []
        key = key_of(path, body)
        assert key in replies, f"Run scripts/record_vllm.py again: {key}"
        reply = json.loads(json.dumps(replies[key]))
        if "rejected" in reply:
            raise Rejected(*reply["rejected"])
        return reply

    return exchange
