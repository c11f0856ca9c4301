"""The backend seam: evidence is gathered from any backend, here one with no model at all."""

import dataclasses

import pytest

from inspector.core.tasks import Stop, Watcher, drive
from inspector.decoding.backend import Ability, Continuation
from inspector.decoding.evidence import with_evidence
from inspector.records.trace import Option, Options, Probe
from tests.scripted import object_of, scripted

PROBED = scripted(
    "The sky is green.",
    '{"colour": "',
    ("red", "green", '"}'),
    '"}',
    schema=object_of(colour={"enum": ["red", "blue"]}),
)
UNPROBED = dataclasses.replace(PROBED, evidence=None)
WANTED = Probe(1, 'green"}', finished=True)


class ScriptedBackend:
    def __init__(self, abilities):
        self.abilities = abilities
        self.asked = []

    def continue_unmasked(self, prefix, limit, enough):
        self.asked.append(Ability.CONTINUE)
        yield []  # waits a turn, as for a server's answer
        written = b"".join(map(UNPROBED.piece, prefix)).decode()
        return Continuation(written + '"}', finished=True)

    def score_options(self, trace, plan):
        self.asked.append(Ability.SCORE_OPTIONS)
        yield []
        options = tuple(Option(label, 0.1, 0.5) for label in plan.labels)
        return Options(plan.step, plan.path, plan.labels[plan.chosen], options)


def evidence_from(backend):
    return drive(with_evidence(UNPROBED, backend, Watcher()))


def test_a_backend_with_no_model_gives_the_evidence_for_a_finding():
    trace = evidence_from(ScriptedBackend(Ability.CONTINUE | Ability.SCORE_OPTIONS))
    assert trace.evidence.probes == (WANTED,)
    (scored,) = trace.evidence.options
    assert (scored.path, len(scored.options)) == ("$.colour", 2)
    assert [(each.path, each.wanted) for each in trace.serious_findings] == [("$.colour", "green")]


def test_a_backend_that_cannot_score_options_is_only_asked_to_continue():
    backend = ScriptedBackend(Ability.CONTINUE)
    evidence = evidence_from(backend).evidence
    assert (evidence.probes, evidence.options) == ((WANTED,), ())
    assert backend.asked == [Ability.CONTINUE]


@pytest.mark.parametrize("abilities", [Ability(0), Ability.SCORE | Ability.SCORE_OPTIONS])
def test_a_backend_that_cannot_continue_leaves_the_trace_unprobed(abilities):
    backend = ScriptedBackend(abilities)
    assert evidence_from(backend).evidence is None
    assert backend.asked == []


def test_a_stop_while_probing_keeps_the_run():
    task = with_evidence(UNPROBED, ScriptedBackend(Ability.CONTINUE), Watcher())
    next(task)
    with pytest.raises(StopIteration) as ended:
        task.throw(Stop())
    assert ended.value.value is UNPROBED
