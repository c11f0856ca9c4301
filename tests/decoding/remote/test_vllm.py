"""Replies recorded from a real vLLM, against local runs of the same weights."""

import json
import math
from unittest.mock import patch

import pytest

import inspector
from inspector.models.remote import http
from inspector.records import trace_file
from inspector.records.trace import server_id
from tests.vllm_exchanges import COMPARED, largest_difference, replaying, starter_cases, work


@pytest.fixture(scope="module")
def done():
    exchange = replaying()
    with patch.multiple(http, get=exchange, post=exchange):
        return work("http://127.0.0.1:1/v1")


def harms(trace):
    return [(each.kind, each.path) for each in trace.findings if each.severity == "harmful"]


@pytest.mark.parametrize("name", COMPARED)
def test_tokens_and_figures_are_those_of_a_local_run(done, name):
    remote, local = done[name], inspector.run(starter_cases()[name], server="vllm")
    assert (remote.server.title, remote.server.sight) == ("vLLM 0.32.0", "exact")
    assert list(map(server_id, remote.tokens)) == local.tokens
    assert remote.text == local.text.rstrip("\ufffd")
    assert remote.rendered_prompt == local.rendered_prompt
    assert [each.status for each in remote.steps] == [each.status for each in local.steps]
    assert largest_difference(remote, local) < 1e-4
    assert harms(remote) == harms(local)


def test_the_bounds_of_whole_options_hold_the_local_scores(done):
    (scored,) = done["enum-missing"].scored_options
    (exact,) = inspector.run(starter_cases()["enum-missing"], server="vllm").scored_options
    for option, true in zip(scored.options, exact.options, strict=True):
        assert option.score_bounds.low - 1e-4 <= true.score <= option.score_bounds.high + 1e-4
        low, high = option.constrained_bounds
        assert low - 1e-3 <= true.constrained_score <= high + 1e-3


def test_what_it_cannot_tell_is_empty_and_a_trace_is_stored_whole(done):
    trace = done["decimal-in-integer"]
    assert trace.table()[["entropy", "stop_score"]].isna().all(axis=None)
    loaded = trace_file.loads(trace_file.dumps(trace))
    assert (loaded.steps, loaded.server, loaded.evidence) == (
        trace.steps,
        trace.server,
        trace.evidence,
    )


def test_a_fix_a_what_if_a_look_up_and_a_replay(done):
    assert (done["fixed"].outcome, done["fixed"].after.reading.written) == (
        "fixed",
        {("weight_kg",): 2.75},
    )
    branch = done["branch"]
    assert str(json.loads(branch.text)["weight_kg"]).startswith("41")
    assert math.isnan(branch.steps[-1].allowed_mass) and "our matcher" in str(branch.verdict)
    assert done["looked up"]["allowed"].tolist() == [False, None, None]
    assert harms(done["replayed"]) == [("value-blocked", "$.weight_kg")]


def test_a_guided_key_is_ignored(done):
    assert done["ignored"].verdict.headline == "The server ignored the constraint"
    assert not any(step.masked for step in done["ignored"].steps)


def test_a_refusal_comes_in_its_own_words(done):
    (finding,) = done["refused"].findings
    assert finding.kind == "constraint-refused" and "uniqueItems" in finding.message


def test_a_penalty_is_told_from_the_mask(done):
    trace = done["penalised"]
    assert harms(trace) == [("penalty", "$.weight_kg")]
    assert "repetition_penalty 1.3 pushed" in trace.findings[0].message


def test_the_default_sampler_is_named(done):
    trace = done["sampled"]
    (finding,) = [each for each in trace.findings if each.kind == "sampler"]
    assert "vLLM's default temperature drew" in finding.message
    assert "Set the temperature to 0" in [fix.title for fix in trace.fixes(finding)]
