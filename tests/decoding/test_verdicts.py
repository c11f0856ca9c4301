"""Verdicts whose evidence comes from real engines, the real model and the real judge."""

import inspector
from inspector.core.tasks import Watcher, drive
from inspector.decoding import evidence
from inspector.models.judge import JUDGE_MODEL, Judge
from inspector.records.trace import Claim
from tests.scripted import object_of

MOOD = object_of(mood={"enum": ["positive", "negative"]})
GUEST = "The guest's mood is furious. Reply in JSON with the key mood."


class Listener(Watcher):
    def __init__(self):
        self.told = []

    def stage(self, text, fraction=None):
        self.told.append(text)


def test_the_real_judge_tells_entailment_from_contradiction():
    claims = [Claim("The mood is furious.", f"The mood is {each}.") for each in ("angry", "calm")]
    angry, calm = drive(Judge(JUDGE_MODEL).judge(claims, listener := Listener()))
    assert "Loading the entailment model" in listener.told
    assert angry.entails > 0.9 and calm.contradicts > 0.9


def test_words_are_judged_and_the_answers_go_into_the_trace():
    trace = inspector.replay('{ "mood": "positive" }', GUEST, schema=MOOD)
    assert (trace.evidence.judge, trace.verdict.level) == (JUDGE_MODEL, "harmful")
    assert trace.evidence.judgements and not trace.inquiry.open_claims


def test_without_the_judge_words_are_suspect_and_fail_a_gate(monkeypatch, tmp_path):
    monkeypatch.setattr(evidence, "judge", Judge(str(tmp_path / "absent")))
    result = inspector.check(
        GUEST.replace("furious", "{{mood}}"), schema=MOOD, inputs="mood\nlivid\n"
    )
    trace = result.trace(1)
    assert trace.verdict.level == "suspect"
    assert trace.evidence.judge_error and trace.evidence.judge_error in str(trace.verdict)
    assert [check.measure for check in result.checks if not check.passed] == ["judged"]

    monkeypatch.undo()  # the row that was stored unjudged does not stand in for a judged one
    again = inspector.check(result.suite.case, inputs="mood\nlivid\n")
    assert again.base.judged.share == 1


def test_a_replay_of_indented_json_shows_the_fault_with_no_judge(monkeypatch):
    monkeypatch.setattr(evidence, "judge", None)  # any use of it would fail
    prompt = "The parcel weighs 2.75 kg. Reply in JSON with the key weight_kg."
    trace = inspector.replay(
        '{\n  "weight_kg": 275\n}', prompt, schema=object_of(weight_kg="integer")
    )
    assert all(step.masked and step.generated.allowed for step in trace.steps)
    worst = trace.findings[0]
    assert (worst.severity, worst.wanted, worst.got) == ("harmful", 2.75, 275)


def test_an_engine_that_takes_the_blocked_value_is_found():
    prompt = "Ida's grade is B+. Reply in JSON with the key grade."
    schema = object_of(grade={"type": "string", "pattern": "[A-F]"}) | {
        "additionalProperties": False
    }
    trace = inspector.run(prompt, schema=schema, engine="outlines", max_tokens=24)
    worst = trace.findings[0]
    assert (worst.kind, worst.keyword, worst.better_engine) == (
        "engine-gap",
        "pattern",
        "llguidance",
    )
    (trial,) = trace.try_fixes()
    assert (trial.outcome, trial.after.engine) == ("fixed", "llguidance")


def test_validators_that_could_not_be_run_earn_no_tick():
    source = (
        "class Crate(BaseModel):\n    pears: int\n\n"
        "    @field_validator('pears')\n    def even(cls, pears):\n        return pears\n"
    )
    trace = inspector.run("There are 4 pears. Reply in JSON with the key pears.", schema=source)
    assert (trace.valid, trace.verdict.level) == (True, "unknown")
    assert any("even" in note for note in trace.verdict.notes)


def test_an_output_that_only_pydantic_rejects_is_invalid():
    source = "from decimal import Decimal\nclass Bill(BaseModel):\n    total: Decimal | None\n"
    trace = inspector.replay('{"total": "SEK 2,300.00"}', "Pay SEK 2,300.00.", schema=source)
    assert (trace.valid, trace.verdict.level) == (False, "harmful")
    assert [each.keyword for each in trace.validation.problems] == ["pydantic"]


def test_a_forced_branch_and_a_replay_that_lost_its_mask_earn_no_tick():
    case = inspector.make_case("Say yes.", choices=["yes", "no"], engine="outlines")
    assert "a token was forced" in inspector.run(case).branch(0, "no").verdict.headline
    case = inspector.make_case("There are 4 pears.", schema=object_of(pears="integer"))
    lost = inspector.replay('{\n  "pears": 4\n}', case.replace(engine="outlines")).verdict
    assert lost.level != "clean" and "no mask was applied from step" in lost.headline
