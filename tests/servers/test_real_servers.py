"""What the real servers write is what a trace shows, and their faults are named."""

import json
import math
import time

import httpx2
import pytest

import inspector
from benchmarks.diagnosis import LABELLED
from benchmarks.inputs import TEXT, WHOLE, record
from inspector.core.tasks import Running, Stop, Watcher
from inspector.decoding import runs
from tests.servers.starting import MODEL

PARCEL = "The parcel weighs 2.75 kg. Reply in JSON with the key weight_kg."
WEIGHT = record(weight_kg=WHOLE)
MESSAGES = [{"role": "user", "content": PARCEL}]
CASES = {
    each["name"]: each
    for each in json.loads((LABELLED / "starter.json").read_text("utf-8"))
    if "schema" in each
}
# What each server's own output shows; where a case is missing, nothing in particular.
ON_BOTH = {
    "enum-missing": ("value-blocked", "$.color"),
    "max-length": ("cut-short", "$.street"),
    "unescaped-quote": ("cut-short", "$.note"),
    "missing-key": ("key-blocked", "$.city"),
}
FAULTS = {
    "llama.cpp": ON_BOTH
    | {
        "decimal-in-integer": ("value-blocked", "$.weight_kg"),
        "optional-key-order": ("key-order", "$.depart"),
        "repeating-list": ("runaway", "$.tags"),
        "token-limit": ("truncated", "$.history"),
        "ignored-keywords": ("invalid-output", "$.pack_size"),
    },
    "ollama": ON_BOTH
    | {
        "decimal-in-integer": ("penalty", "$.weight_kg"),
        "optional-key-order": ("key-order", "$.arrive"),
        "ignored-keywords": ("penalty", "$.pack_size"),
    },
}
CLEAN = ("receipt", "clean-city", "clean-book", "clean-enum", "letter-case", "thousands-separator")


def response_format(schema):
    return {"type": "json_schema", "json_schema": {"name": "answer", "schema": schema}}


def unwatched(url, body):
    """Sent twice: a prompt that is read from the cache gives slightly other figures."""
    for limit in ({"max_tokens": 1}, {}):
        reply = httpx2.post(url, json=body | limit, timeout=120, trust_env=False)
    return reply.raise_for_status().json()


def run_pasted(body, endpoint):
    return inspector.run(inspector.read_request(json.dumps(body)).case, endpoint=endpoint)


def harms(trace):
    return [(each.kind, each.path) for each in trace.findings if each.severity == "harmful"]


@pytest.mark.parametrize("name", CASES)
def test_the_text_is_the_servers_own_and_its_faults_are_named(endpoint, name):
    arguments = {key: value for key, value in CASES[name].items() if key != "expect"}
    case = inspector.make_case(**{"max_tokens": 128} | arguments | {"engine": "auto"})
    body = {
        "model": MODEL,
        "messages": [vars(each) for each in case.messages],
        "response_format": response_format(case.schema),
        "temperature": 0,
        "max_tokens": case.max_tokens,
    }
    reply = unwatched(f"{endpoint}/v1/chat/completions", body)
    trace = inspector.run(case, endpoint=endpoint, model=MODEL)
    assert trace.text == reply["choices"][0]["message"]["content"]
    assert trace.evidence is not None and trace.server.sight == "bounded"
    if fault := FAULTS[trace.server.kind].get(name):
        assert fault in harms(trace)
    if name in CLEAN:
        assert trace.verdict.level == "clean"
        assert trace.server.disagreements == ()


def test_bounds_hold_the_figures_of_a_local_run(llama_cpp):
    """But for 16-bit weights, and for whitespace, on which the two grammars differ."""
    local = inspector.run(PARCEL, schema=WEIGHT, server="llama.cpp")
    trace = inspector.run(PARCEL, schema=WEIGHT, endpoint=f"{llama_cpp}/v1")
    assert trace.tokens == local.tokens
    for step, exact in zip(trace.steps[3:-1], local.steps[3:-1], strict=True):
        assert step.generated.score == pytest.approx(exact.generated.score, abs=0.01)
        low, high = step.allowed_bounds
        assert low - 0.01 <= exact.allowed_mass <= high + 0.01
        assert math.isnan(step.allowed_mass)


def test_ollamas_default_penalty_is_named_and_its_fix_is_proved(ollama):
    trace = inspector.run(PARCEL, schema=WEIGHT, endpoint=ollama, model=MODEL)
    assert json.loads(trace.text) == {"weight_kg": 0}
    assert trace.verdict.headline == "A penalty changed the answer in 1 field"
    assert 'repeat_penalty pushed "2" (89%) under "0"' in trace.findings[0].message
    trials = {each.fix.title: each for each in trace.try_fixes(trace.fixes()[:2])}
    assert {
        title: (each.outcome, json.loads(each.after.text)) for title, each in trials.items()
    } == {
        "Turn the penalty off": ("hidden", {"weight_kg": 275}),
        "Change the type to number, and turn the penalty off": ("fixed", {"weight_kg": 2.75}),
    }


def test_a_what_if_a_look_up_and_a_replay(endpoint):
    replayed = inspector.replay('{"weight_kg": 275}', PARCEL, schema=WEIGHT, endpoint=endpoint)
    assert harms(replayed) == [("value-blocked", "$.weight_kg")]
    step = replayed.findings[0].step
    point = replayed.look_up(step, ".").iloc[0]
    assert (point["rank"], point["allowed"]) == (1, False)
    short = inspector.run(replayed.case, max_tokens=16, probes=False)
    first_digit = short.reading.step_at(short.text.index(":") + 2)
    assert "2.75" in short.branch(first_digit, mask=False).text
    forced = short.branch(first_digit, "41")
    assert forced.text.startswith(short.text[: short.offsets[first_digit]] + "41")
    assert "." not in forced.text


def test_whole_options_are_scored_within_bounds(llama_cpp):
    case = inspector.make_case("Is a lemon sour? Answer in one word.", choices=["Indeed", "No"])
    (exact,) = inspector.run(case).scored_options
    (scored,) = inspector.run(case, endpoint=llama_cpp).scored_options
    assert scored.chosen == exact.chosen
    for option, true in zip(scored.options, exact.options, strict=True):
        assert 0.9 * option.score_bounds.low <= true.score <= 1.1 * option.score_bounds.high


def test_a_regex_reaches_llama_cpp_as_a_grammar(llama_cpp):
    trace = inspector.run("Write a parcel code.", regex=r"[A-Z]{2}-\d{3}", endpoint=llama_cpp)
    assert trace.valid and trace.server.disagreements == ()


def test_characters_of_several_tokens(endpoint):
    schema = record(city={"enum": ["東京", "🙂"]})
    trace = inspector.run("The capital of Japan is 東京.", schema=schema, endpoint=endpoint)
    assert json.loads(trace.text) == {"city": "東京"}
    assert trace.server.failure == "" and trace.server.disagreements == ()


def test_a_key_that_the_server_does_not_read_is_found_and_fixed(endpoint):
    body = {"model": MODEL, "messages": MESSAGES, "temperature": 0, "max_tokens": 24}
    trace = run_pasted(body | {"guided_json": WEIGHT}, endpoint)
    assert trace.verdict.headline == "The server ignored the constraint"
    (trial,) = trace.try_fixes()
    assert trial.after.valid and not trial.after.server.ignored


def test_a_refusal_comes_in_the_servers_words(endpoint):
    schema = record(code=TEXT | {"pattern": "[A-Z]+"})  # both want a pattern anchored
    trace = inspector.run(PARCEL, schema=schema, endpoint=endpoint, max_tokens=4)
    (finding,) = trace.findings
    assert finding.kind == "constraint-refused"
    words = {"llama.cpp": "Pattern must start with '^'", "ollama": "invalid JSON schema"}
    assert words[trace.server.kind] in finding.message


def test_required_keys_are_moved_ahead_of_optional_reasoning(endpoint):
    schema = record(reasoning=TEXT | {"maxLength": 12}, answer=WHOLE) | {"required": ["answer"]}
    prompt = 'What is 2 + 3? Reply as {"answer": 5, "reasoning": "sum"}.'
    trace = inspector.run(prompt, schema=schema, endpoint=endpoint, max_tokens=48)
    assert list(json.loads(trace.text)) == ["answer", "reasoning"]
    assert ("keys-reordered", "suspect") in [(f.kind, f.severity) for f in trace.findings]


def test_a_pasted_request_goes_to_ollamas_own_route_with_its_options(ollama):
    options = {"temperature": 0, "repeat_penalty": 1.0, "num_predict": 32}
    body = {"model": MODEL, "messages": MESSAGES, "format": WEIGHT, "options": options}
    trace = run_pasted(body, ollama)
    assert (trace.server.route, json.loads(trace.text)) == ("/api/chat", {"weight_kg": 275})
    assert trace.verdict.notes[1:] == ()
    assert trace.try_fixes(trace.fixes()[:1])[0].outcome == "fixed"


def test_a_pasted_request_goes_to_llama_cpps_own_route_with_its_penalty(llama_cpp):
    prompt = f"<|im_start|>user\n{PARCEL}<|im_end|>\n<|im_start|>assistant\n"
    body = {"prompt": prompt, "json_schema": WEIGHT, "temperature": 0, "n_predict": 16}
    trace = run_pasted(body | {"repeat_penalty": 1.1}, llama_cpp)
    assert (trace.server.route, harms(trace)) == ("/completion", [("penalty", "$.weight_kg")])
    assert "repeat_penalty 1.1 pushed" in trace.findings[0].message


def test_a_stop_string_is_named_and_its_removal_is_proved(endpoint):
    body = {"model": MODEL, "messages": MESSAGES, "temperature": 0, "max_tokens": 24}
    schema = record(weight_kg={"const": 3})
    trace = run_pasted(body | {"response_format": response_format(schema), "stop": ["}"]}, endpoint)
    assert trace.server.disagreements == ()
    (finding,) = [each for each in trace.findings if each.kind == "stop-string"]
    (trial,) = trace.try_fixes(trace.fixes(finding))
    assert (trial.fix.title, trial.after.valid) == ("Remove the stop strings", True)


def test_a_wrong_model_is_named(ollama):
    with pytest.raises(inspector.InspectorError, match=r"no model named big\. It has smol:latest"):
        inspector.run(PARCEL, schema=WEIGHT, endpoint=ollama, model="big")


def test_stop_frees_the_server(llama_cpp):
    def is_writing():
        slots = httpx2.get(f"{llama_cpp}/slots", trust_env=False).json()
        return any(slot["is_processing"] for slot in slots)

    case = inspector.make_case("Count.", regex="[0-9 ]{1500}", max_tokens=4000, endpoint=llama_cpp)
    running = Running(runs.run(case, True, Watcher()))
    while not is_writing():
        running.resume([])
        time.sleep(0.01)
    with pytest.raises(Stop):
        running.resume(Stop())

    # It looks for a closed connection only after a second in which no other request came.
    assert any(time.sleep(3) or not is_writing() for _ in range(8))


def test_a_suite_runs_its_rows_on_the_server(ollama):
    inputs = [{"weight": weight, "expected.weight_kg": weight} for weight in ("3", "2.75", "41")]
    suite = {
        "prompt": PARCEL.replace("2.75", "{{weight}}"),
        "schema": WEIGHT,
        "inputs": inputs,
        "extra_body": {"repeat_penalty": 1},
    }
    result = inspector.check(**suite, endpoint=ollama)
    assert [row.values for row in result.base.rows] == [{"$.weight_kg": n} for n in (3, 275, 41)]
    assert [bool(row.harmful) for row in result.base.rows] == [False, True, False]
    assert result.trace(2).try_fixes(result.trace(2).fixes()[:1])[0].outcome == "fixed"
