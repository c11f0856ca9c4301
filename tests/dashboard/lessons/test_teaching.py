import math

import pytest

from inspector.constraints.automaton import automaton_of
from inspector.core.errors import InspectorError
from inspector.dashboard.lessons import teaching


def by_token(shares):
    return {token: share for token, share in zip(teaching.LOGITS, shares, strict=True) if share}


def test_the_mask_keeps_the_ratio_between_allowed_tokens():
    stages = teaching.stages(["dog", "fish"])  # two points apart
    fish = 1 / (1 + math.e**2)
    assert by_token(stages.renormalised) == pytest.approx({"dog": 1 - fish, "fish": fish})
    assert stages.masked / stages.masked.sum() == pytest.approx(stages.renormalised)
    assert stages.sampler == pytest.approx(stages.renormalised)


@pytest.mark.parametrize(
    ("settings", "left"),
    [
        ({"temperature": 0}, ["dog"]),
        ({"temperature": 5}, list(teaching.PETS)),
        ({"top_k": 3}, ["dog", "cat", "fish"]),
        ({"top_p": 0.6}, ["dog", "cat"]),
    ],
)
def test_the_sampler_draws_only_from_what_the_mask_and_its_settings_leave(settings, left):
    stages = teaching.stages(teaching.PETS, **settings)
    assert list(by_token(stages.sampler)) == left
    assert stages.counts(seed=1, draws=1000) / 1000 == pytest.approx(stages.sampler, abs=0.05)


def test_blocking_every_token_is_a_dead_end():
    with pytest.raises(InspectorError, match="dead end"):
        teaching.stages([])


@pytest.mark.parametrize("pattern", [teaching.PATTERN, "(ha)+!", "[^ -z]東", r"\d\d:\d\d"])
def test_every_arrow_of_any_pattern_has_a_token(pattern):
    automaton = automaton_of(pattern)
    tokens = teaching.vocabulary(automaton)
    for state in range(len(automaton.moves)):
        paths = [automaton.walk(token, state) for token in tokens]
        assert all([state, target] in paths for target in automaton.exits(state))
