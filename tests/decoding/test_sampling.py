import numpy as np
import pytest

from inspector.decoding import sampling

LOGITS = np.log(np.array([0.5, 0.3, 0.15, 0.05], np.float32)) + 7


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"temperature": 1}, [0.5, 0.3, 0.15, 0.05]),
        ({"temperature": 0.5}, np.array([25, 9, 2.25, 0.25]) / 36.5),
        ({"temperature": 1, "top_k": 2}, [0.625, 0.375, 0, 0]),
        ({"temperature": 1, "top_p": 0.85}, np.array([0.5, 0.3, 0.15, 0]) / 0.95),
        ({"temperature": 0}, [1, 0, 0, 0]),
    ],
)
def test_samples_follow_the_shaped_distribution(options, expected):
    scores = sampling.shape(LOGITS, **options)
    drawn = [sampling.draw(scores, 1, position) for position in range(3000)]
    assert np.bincount(drawn, minlength=4) / 3000 == pytest.approx(expected, abs=0.025)
