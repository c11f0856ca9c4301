import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from inspector import InspectorError
from inspector.records.step import KEPT, record

LOGITS = np.log(np.array([0.5, 0.3, 0.15, 0.05], np.float32)) + 7
MASK = np.array([False, True, False, True])


def test_the_measures_of_a_step_that_can_be_checked_by_hand():
    step = record(LOGITS, MASK, 1, stop_tokens=[2, 3])
    assert (step.status, step.rank, step.allowed_count, step.leading.token) == (
        "overridden",
        2,
        2,
        0,
    )
    measures = (
        step.generated.score,
        step.generated.constrained_score,
        step.blocked,
        step.stop_score,
    )
    assert measures == pytest.approx((0.3, 6 / 7, 0.65, 0.2), abs=1e-6)
    assert step.pressure == pytest.approx(-math.log(0.35), abs=1e-6)
    entropy = -(6 / 7) * math.log(6 / 7) - math.log(1 / 7) / 7
    assert step.constrained_entropy == pytest.approx(entropy, abs=1e-6)


def test_the_mask_is_never_blamed_for_the_sampler_or_the_user():
    assert record(LOGITS, ~MASK, 0, []).status == "agreed"
    assert record(LOGITS, ~MASK, 2, []).status == "sampled"
    forced = record(LOGITS, MASK, 0, [], forced=True)
    assert (forced.status, forced.generated.constrained_score) == ("forced", 0)


def test_a_tiny_allowed_mass_keeps_its_digits():
    step = record(np.array([0, -200, -201], np.float32), np.array([False, True, True]), 1, [])
    assert step.pressure == pytest.approx(200 - math.log1p(1 / math.e))
    assert step.generated.constrained_score == pytest.approx(1 / (1 + 1 / math.e))


def test_logits_that_overflowed_are_refused():
    with pytest.raises(InspectorError, match="float32"):
        record(np.array([0, np.nan], np.float32), None, 0, [])


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.integers(0, 10**6), st.floats(0.001, 1))
def test_blocked_is_total_variation_and_pressure_is_kl(seed, share):
    random = np.random.default_rng(seed)
    logits, mask = random.normal(0, 5, 500).astype(np.float32), random.random(500) < share
    mask[token := int(random.integers(500))] = True
    p = np.exp(logits.astype(float)) / np.exp(logits.astype(float)).sum()
    q = p * mask / p[mask].sum()
    step = record(logits, mask, token, [])
    assert step.blocked == pytest.approx(abs(p - q).sum() / 2, abs=1e-6)
    assert step.pressure == pytest.approx((q[mask] * np.log(q[mask] / p[mask])).sum(), abs=1e-5)
    assert step.rank == 1 + (p > p[token]).sum()
    assert {*np.argsort(-p)[:KEPT], *np.argsort(-q)[: min(KEPT, mask.sum())]} <= {*step.tokens}
