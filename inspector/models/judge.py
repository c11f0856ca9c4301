"""The entailment model, which says whether words mean the same. It loads when first asked."""

import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from cachetools import LRUCache

from inspector.core.errors import InspectorError
from inspector.core.tasks import Task, Watcher
from inspector.models import hub
from inspector.models.description import loading
from inspector.records.trace import Claim, Judgement

JUDGE_MODEL = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"
MAX_CLAIM_TOKENS = 320
BATCH = 16
RETRY_SECONDS = 30  # with no network, a suite's rows must not each wait for a download to fail


@dataclass(frozen=True)
class PendingClaim:
    network: Judge
    claim: Claim


class Judge:
    """A network of its own kind, so that the claims of all tasks share its passes."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._module: Any = None
        self._failure: tuple[float, InspectorError] | None = None
        self._answers: LRUCache[Claim, Judgement] = LRUCache(4096)
        self._lock = threading.Lock()

    def judge(self, claims: Sequence[Claim], watcher: Watcher) -> Task[list[Judgement]]:
        """Raises InspectorError if the model cannot be had."""
        known = {claim: self._answers.get(claim) for claim in claims}
        if new := [claim for claim, answer in known.items() if answer is None]:
            self._load(watcher)
            replies = yield [PendingClaim(self, claim) for claim in new]
            for claim, reply in zip(new, replies, strict=True):
                known[claim] = self._answers[claim] = self._judgement(claim, reply.logits)
        return [answer for answer in known.values() if answer]

    def logits(self, questions: Sequence[PendingClaim]) -> list[np.ndarray]:
        import torch

        # Claims of like length go together, so that little of a batch is padding.
        claims = sorted({each.claim for each in questions}, key=lambda c: (len(c.premise), str(c)))
        found: dict[Claim, np.ndarray] = {}
        with self._lock, torch.inference_mode():
            for start in range(0, len(claims), BATCH):
                batch = claims[start : start + BATCH]
                inputs = self._tokenizer(
                    [claim.premise for claim in batch],
                    [claim.hypothesis for claim in batch],
                    padding=True,
                    truncation=True,
                    max_length=MAX_CLAIM_TOKENS,
                    return_tensors="pt",
                )
                found |= dict(zip(batch, self._module(**inputs).logits.numpy(), strict=True))
        return [found[each.claim] for each in questions]

    def _judgement(self, claim: Claim, logits: np.ndarray) -> Judgement:
        weights = np.exp(logits - logits.max())
        labels = self._module.config.label2id
        entails, contradicts = (
            round(float(weights[labels[name]] / weights.sum()), 3)  # batching moves later digits
            for name in ("entailment", "contradiction")
        )
        return Judgement(claim, entails, contradicts)

    def _load(self, watcher: Watcher) -> None:
        with self._lock:
            if self._module is not None:
                return
            if self._failure and time.monotonic() - self._failure[0] < RETRY_SECONDS:
                raise self._failure[1]
            try:
                self._read(watcher)
            except InspectorError as error:
                self._failure = (time.monotonic(), error)
                raise

    def _read(self, watcher: Watcher) -> None:
        import torch
        import transformers

        folder = hub.fetch(self.name, watcher)
        watcher.stage("Loading the entailment model")
        transformers.logging.disable_progress_bar()
        with loading(self.name):
            self._tokenizer = transformers.AutoTokenizer.from_pretrained(
                folder, trust_remote_code=False
            )
            self._module = transformers.AutoModelForSequenceClassification.from_pretrained(
                folder, dtype=torch.float32, trust_remote_code=False
            )


judge = Judge(JUDGE_MODEL)
