"""Every network gives a plain pass's logits, whatever it has cached."""

import multiprocessing
import random
import threading
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest
import torch
import transformers

from inspector import InspectorError
from inspector.models import llama
from inspector.models.llama import Checkpoint
from inspector.models.network import Pictures, Query
from inspector.models.transformers_network import TransformersNetwork
from tests import tiny


def assert_plain_logits(network, model, rounds):
    """Batches of rows that continue, fork from and repeat earlier ones."""
    dice, seen = random.Random(0), [(5, 6, 7)]
    for _ in range(rounds):
        queries = []
        for _ in range(dice.randint(1, 4)):
            old = dice.choice(seen[-6:])
            kept = old[: dice.choice([len(old), len(old), dice.randint(1, len(old))])][:60]
            seen.append(kept + tuple(dice.choices(range(4, 300), k=dice.choice([0, 1, 1, 12]))))
            count = dice.choice([1, dice.randint(1, len(seen[-1]))])
            queries.append(Query(network, seen[-1], count))
        for query, logits in zip(queries, network.logits(queries), strict=True):
            with torch.no_grad():
                expected = model(torch.tensor([query.tokens]), use_cache=False).logits
            np.testing.assert_allclose(logits, expected[0, -query.count :], atol=2e-3)


@pytest.mark.parametrize(
    "family",
    ["llama", "no-template", "sliding-window", "mixed-windows", "recurrent", "hybrid", "mllama"],
)
def test_transformers_network(family):
    model, _ = tiny.load(family)
    assert_plain_logits(TransformersNetwork(model), model, rounds=15)


@pytest.mark.parametrize("cache_bytes", [llama.CACHE_BYTES, 20_000], ids=["roomy", "evicting"])
def test_fast_llama(cache_bytes, monkeypatch):
    monkeypatch.setattr(llama, "CACHE_BYTES", cache_bytes)
    folder = Path(tiny.folder("fast-llama"))
    config = transformers.AutoConfig.from_pretrained(folder)
    assert llama.suits(config)
    checkpoint = Checkpoint(folder)
    assert checkpoint.fits(config)
    assert_plain_logits(llama.FastLlama(config, checkpoint), tiny.load("fast-llama")[0], rounds=40)


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="no fork")
def test_a_forked_process_has_its_own_helpers(monkeypatch):
    monkeypatch.setattr(llama, "THREADS", 2)

    def both_turn_up():
        meeting = threading.Barrier(2, timeout=20)
        llama._on_all_cores(lambda board: meeting.wait(), 1)

    for _ in range(3):  # the pool has idle threads, as after a run
        both_turn_up()
    child = multiprocessing.get_context("fork").Process(target=both_turn_up)
    child.start()
    child.join(30)
    child.kill()  # with no helper it would wait for ever
    assert child.exitcode == 0


@pytest.mark.parametrize(
    ("error", "raised"),
    [
        (torch.OutOfMemoryError("CUDA out of memory."), InspectorError),
        (RuntimeError("MPS backend out of memory (MPS allocated: 9 GiB"), InspectorError),
        (RuntimeError("Invalid buffer size: 40.00 GiB"), InspectorError),
        (RuntimeError("shapes cannot be multiplied"), RuntimeError),
    ],
)
def test_no_memory_on_any_device(error, raised, monkeypatch):
    network = TransformersNetwork(tiny.load()[0])
    monkeypatch.setattr(network.module, "forward", Mock(side_effect=error))
    with pytest.raises(raised):
        network.logits([Query(network, (5, 6))])


def test_no_memory_on_the_cpu(monkeypatch):
    network = TransformersNetwork(tiny.load()[0])
    monkeypatch.setattr(network.module, "forward", lambda **inputs: torch.empty(2**58))
    with pytest.raises(InspectorError, match="ran out of memory"):
        network.logits([Query(network, (5, 6))])


def test_prompts_whose_pictures_shift_positions_share_a_pass():
    """Qwen2-VL keeps the last prompt's shift on the module."""
    torch.manual_seed(0)
    rope = {"rope_type": "default", "rope_theta": 1e4, "mrope_section": [4, 6, 6]}
    config = transformers.Qwen2VLConfig(
        text_config=tiny.SIZES | {"vocab_size": 50, "rope_parameters": rope},
        vision_config={"depth": 1, "embed_dim": 16, "num_heads": 2, "hidden_size": 64},
        image_token_id=3,
        vision_start_token_id=4,
    )
    model = transformers.Qwen2VLForConditionalGeneration(config).eval()
    network, prompts = TransformersNetwork(model), []
    for edge in (2, 8):
        tokens = (4, *[3] * (edge * edge // 4), 5, 6)
        tensors = {
            "pixel_values": torch.randn(edge * edge, 3 * 2 * 14 * 14),
            "image_grid_thw": torch.tensor([[1, edge, edge]]),
            "mm_token_type_ids": (torch.tensor([tokens]) == 3).int(),
        }
        prompts.append((tokens, Pictures(tensors, len(tokens))))
    network.logits([Query(network, tokens, 1, pictures) for tokens, pictures in prompts])
    queries = [Query(network, (*tokens, 9), 1, pictures) for tokens, pictures in prompts]
    for query, logits in zip(queries, network.logits(queries), strict=True):
        tokens = torch.tensor([query.tokens])
        inputs = {**query.pictures.tensors, "mm_token_type_ids": (tokens == 3).int()}
        with torch.no_grad():
            np.testing.assert_allclose(logits, model(tokens, **inputs).logits[0, -1:], atol=2e-3)
