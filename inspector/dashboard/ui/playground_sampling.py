"""From logits to a drawn token, live, on the teaching vocabulary."""

import secrets
from collections.abc import Collection
from typing import Any

import numpy as np
import streamlit as st

from inspector.core.text import percent
from inspector.dashboard.lessons import teaching
from inspector.dashboard.ui.parts import chart, show
from inspector.dashboard.ui.visit import current
from inspector.views.charts import ALLOWED, BLOCKED, plain
from inspector.views.figures import paired_bars

DRAWS = 100


def mask_playground() -> None:
    visit = current()
    _label()
    with st.container(
        horizontal=True, vertical_alignment="center", key="lesson-mask", gap="medium"
    ):
        st.html("Allowed:", width="content")
        allowed = [
            token
            for token in teaching.LOGITS
            if visit.widget(st.checkbox, f"allow/{token}", token, True)
        ]
    stages = teaching.stages(allowed)
    rows = [
        ["1. Logit", *(f"{logit:g}" for logit in teaching.LOGITS.values()), ""],
        _row("2. Softmax", stages.softmax),
        _row("3. Mask", stages.masked),
        _row("4. Renormalise", stages.renormalised),
    ]
    show("table", ["", *teaching.LOGITS, "In all"], rows)
    _bars(allowed, stages.softmax, stages.renormalised, ("Unconstrained", "Constrained"))


def sampler_playground() -> None:
    visit, size = current(), len(teaching.PETS)
    _label(" The mask allows only animals.")
    sliders: dict[str, dict[str, Any]] = {
        "Temperature": {"default": 1.0, "min_value": 0.0, "max_value": 5.0, "step": 0.1},
        "Top-k": {"default": size, "min_value": 1, "max_value": size},
        "Top-p": {"default": 1.0, "min_value": 0.05, "max_value": 1.0, "step": 0.05},
    }
    settings = []
    for column, (name, options) in zip(st.columns(3, gap="large"), sliders.items(), strict=True):
        with column:
            settings.append(visit.widget(st.slider, f"sampler/{name}", name, **options))
    stages = teaching.stages(teaching.PETS, *settings)
    titles = ("After the mask", "What the sampler draws from")
    _bars(teaching.PETS, stages.renormalised, stages.sampler, titles)
    if st.button(f"Draw {DRAWS} times", type="primary"):
        counts = stages.counts(secrets.randbits(32), DRAWS)
        show("table", ["", *teaching.LOGITS], [["Times drawn", *map(str, counts)]])


def _label(more: str = "") -> None:
    show(
        "faint",
        f"A teaching vocabulary of {len(teaching.LOGITS)} tokens with made-up scores, not a real "
        f"model.{more}",
    )
    st.html(f'<div class="li-prose"><code>{teaching.TEXT_SO_FAR}</code> …</div>')


def _row(name: str, shares: np.ndarray) -> list[str]:
    return [name, *map(percent, shares), percent(round(float(shares.sum()), 9))]


def _bars(
    allowed: Collection[str], left: np.ndarray, right: np.ndarray, titles: tuple[str, str]
) -> None:
    labels = [plain(token if token in allowed else f"✕ {token}") for token in teaching.LOGITS]
    colours = [ALLOWED if token in allowed else BLOCKED for token in teaching.LOGITS]
    bars = paired_bars(labels, left.tolist(), right.tolist(), colours, titles)
    for panel in bars["data"]:  # a zero here is exact, not rounded as in a trace
        panel["text"] = [percent(share) for share in panel["x"]]
    chart(bars, "teaching-bars")
