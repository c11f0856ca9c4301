"""Tiny random models, one for each trait of a model family. Each is a folder, made on first use.

`tiny.folder("llama")` is a model's name for `inspector.run`. `tiny.load` and `tiny.logits` give
plain transformers' view of it, to compare with.
"""

import atexit
import functools
import json
import shutil
import string
import tempfile
from pathlib import Path

import numpy as np
import pytest
import tokenizers
import torch
import transformers
from tokenizers import decoders, models, pre_tokenizers, trainers

TEXTS = [
    '{"name": "Ada", "age": 36, "ok": true}',
    '{ "name": "Bob", "age": 7, "ok": false }',
    '{"ok":true,"age":12,"name":"Cy"}\n',
    "The parcel weighs 2.75 kg. Is it red, green or blue? yes no maybe",
    "system user assistant: give me a person with a name and an age",
]
TEMPLATE = (
    "{{ bos_token or '' }}{% for m in messages %}<|start|>{{ m.role }}\n{{ m.content }}<|end|>\n"
    "{% endfor %}{% if add_generation_prompt %}<|start|>assistant\n{% endif %}"
)
VISION_TEMPLATE = TEMPLATE.replace(
    "{{ m.content }}",
    "{% for part in m.content %}{{ '<|image|>' if part.type == 'image' else part.text }}"
    "{% endfor %}",
)
SPECIAL = ["<|pad|>", "<|start|>", "<|end|>", "<|eot|>"]
SIZES = {
    "hidden_size": 64,
    "intermediate_size": 128,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "num_key_value_heads": 1,
    "max_position_embeddings": 512,
    "initializer_range": 0.25,  # wide enough for clear leaders, and for the context to matter
}
PERSON = {
    "type": "object",
    "properties": {
        "name": {"type": "string", "maxLength": 4},
        "ok": {"type": "boolean"},
        "age": {"enum": [7, 12, 36]},
    },
    "required": ["name", "ok", "age"],
    "additionalProperties": False,
}


def byte_level(**options):
    backend = tokenizers.Tokenizer(models.BPE())
    backend.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    backend.decoder = decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        vocab_size=340,
        special_tokens=SPECIAL,
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    backend.train_from_iterator(TEXTS, trainer)
    options = {"eos_token": "<|end|>", "pad_token": "<|pad|>", "chat_template": TEMPLATE} | options
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=backend, extra_special_tokens=["<|start|>", "<|eot|>"], **options
    )


def sentencepiece():
    """Llama 2's kind: ▁ for a space, a space before the text, and <0xNN> for other characters."""
    learner = tokenizers.Tokenizer(models.BPE())
    learner.pre_tokenizer = pre_tokenizers.Metaspace()
    alphabet = [*string.ascii_letters, *string.digits, *string.punctuation]
    learner.train_from_iterator(
        [text.strip() for text in TEXTS],
        trainers.BpeTrainer(vocab_size=170, initial_alphabet=alphabet, show_progress=False),
    )
    learned = json.loads(learner.to_str())["model"]
    pieces = ["<unk>", "<s>", "</s>", *(f"<0x{byte:02X}>" for byte in range(256))]
    return transformers.LlamaTokenizer(
        vocab={piece: index for index, piece in enumerate([*pieces, *learned["vocab"]])},
        merges=[tuple(pair) for pair in learned["merges"]],
        add_bos_token=True,
        pad_token="<unk>",
        chat_template="{{ bos_token }}{% for m in messages %}[{{ m.role }}] {{ m.content }}"
        "{{ eos_token }}{% endfor %}[assistant]",
    )


def _causal(path, tokenizer, kind="llama", spare_logits=0, dtype=torch.float32, **settings):
    ids = {f"{name}_token_id": getattr(tokenizer, f"{name}_token_id") for name in ("eos", "pad")}
    settings = SIZES | ids | {"bos_token_id": tokenizer.bos_token_id} | settings
    config = transformers.AutoConfig.for_model(
        kind, vocab_size=len(tokenizer) + spare_logits, **settings
    )
    model = transformers.AutoModelForCausalLM.from_config(config).to(dtype)
    model.save_pretrained(path)
    tokenizer.save_pretrained(path)


def _thinking(path):
    tokenizer = byte_level()
    tokenizer.add_tokens(["<think>", "</think>"])  # as in Qwen3: whole tokens, but not special
    _causal(path, tokenizer, "qwen3", head_dim=32)


def _reserved_tokens(path):
    tokenizer = byte_level()  # as in Llama 3: special to the backend, and unnamed in transformers
    tokenizer.add_tokens([tokenizers.AddedToken("<|reserved|>", special=True)])
    _causal(path, tokenizer)


def _opinionated(path):
    _causal(path, byte_level())
    defaults = {"do_sample": True, "temperature": 5.0, "top_k": 3, "repetition_penalty": 3.0}
    defaults |= {"suppress_tokens": list(range(4, 200)), "max_new_tokens": 2, "eos_token_id": 2}
    (path / "generation_config.json").write_text(json.dumps(defaults))


def _mllama(path):
    """Llama 3.2 Vision: cross-attention to the picture, and an image token that has no logit."""
    tokenizer = byte_level(bos_token="<|start|>")
    size = len(tokenizer)
    tokenizer.add_special_tokens({"extra_special_tokens": ["<|image|>"]}, False)
    ids = {"bos_token_id": 1, "eos_token_id": 2, "pad_token_id": 0}
    text = SIZES | ids | {"vocab_size": size, "num_hidden_layers": 3, "cross_attention_layers": [1]}
    vision = {"hidden_size": 16, "intermediate_size": 16, "attention_heads": 2, "image_size": 28}
    vision |= {"num_hidden_layers": 2, "num_global_layers": 1, "intermediate_layers_indices": [0]}
    vision |= {"patch_size": 14, "vision_output_dim": 32, "initializer_range": 0.25}
    config = transformers.MllamaConfig(
        text_config=text, vision_config=vision, image_token_index=size
    )
    model = transformers.MllamaForConditionalGeneration(config)
    for name, weight in model.named_parameters():
        if name.endswith("_gate"):  # they start closed, which would hide the picture
            torch.nn.init.ones_(weight)
    model.save_pretrained(path)
    pictures = transformers.MllamaImageProcessorPil(size={"height": 28, "width": 28})
    transformers.MllamaProcessor(pictures, tokenizer, VISION_TEMPLATE).save_pretrained(path)


def _qwen_vl(path):
    """Laid out as on the Hub. Its processor needs torchvision, and alone has the right template."""
    tokenizer = byte_level(chat_template="not this one")
    tokenizer.add_special_tokens({"extra_special_tokens": ["<|image|>"]}, False)
    rope = {"rope_type": "default", "rope_theta": 1e4, "mrope_section": [4, 6, 6]}
    ids = {"bos_token_id": 1, "eos_token_id": 2}
    config = transformers.Qwen2VLConfig(
        text_config=SIZES | ids | {"vocab_size": len(tokenizer), "rope_parameters": rope},
        vision_config={"depth": 1, "embed_dim": 16, "num_heads": 2, "hidden_size": 64},
        image_token_id=len(tokenizer) - 1,
    )
    transformers.Qwen2VLForConditionalGeneration(config).save_pretrained(path)
    tokenizer.save_pretrained(path)
    (path / "chat_template.json").write_text(json.dumps({"chat_template": VISION_TEMPLATE}))
    kinds = {"image_processor_type": "Qwen2VLImageProcessor", "processor_class": "Qwen2VLProcessor"}
    (path / "preprocessor_config.json").write_text(json.dumps(kinds))


_BUILDERS = {
    "llama": lambda path: _causal(path, byte_level()),
    "fast-llama": lambda path: _causal(path, byte_level(), dtype=torch.bfloat16),
    "no-template": lambda path: _causal(path, byte_level(chat_template=None), "gpt2"),
    "sentencepiece": lambda path: _causal(path, sentencepiece()),
    "spare-logits": lambda path: _causal(path, byte_level(), spare_logits=70),
    "several-stops": lambda path: _causal(path, byte_level(), eos_token_id=[3, 2]),
    "thinking": _thinking,
    "reserved-tokens": _reserved_tokens,
    "sliding-window": lambda path: _causal(path, byte_level(), "mistral", sliding_window=6),
    "mixed-windows": lambda path: _causal(
        path, byte_level(), "gemma2", sliding_window=6, head_dim=32, tie_word_embeddings=False
    ),
    "recurrent": lambda path: _causal(path, byte_level(), "mamba", tie_word_embeddings=False),
    "hybrid": lambda path: _causal(
        path, byte_level(), "lfm2", layer_types=["conv", "full_attention"]
    ),
    "opinionated": _opinionated,
    "mllama": _mllama,
}
FAMILIES = tuple(_BUILDERS)
_BUILDERS["qwen-vl"] = _qwen_vl  # its text model is a plain one, so not every engine runs on it


@functools.cache
def _root():
    path = Path(tempfile.mkdtemp(prefix="tiny-models-"))
    atexit.register(shutil.rmtree, path, ignore_errors=True)
    return path


@functools.cache
def folder(family="llama"):
    transformers.logging.disable_progress_bar()
    with torch.random.fork_rng([]):
        torch.manual_seed(0)
        _BUILDERS[family](_root() / family)
    return str(_root() / family)


def fresh(family="llama"):
    """(model, tokenizer) in float32, for a test that changes them."""
    sees = family in ("mllama", "qwen-vl")
    kind = transformers.AutoModelForImageTextToText if sees else transformers.AutoModelForCausalLM
    model = kind.from_pretrained(folder(family), dtype=torch.float32)
    return model, transformers.AutoTokenizer.from_pretrained(folder(family), padding_side="left")


load = functools.cache(fresh)


def copy_of(family, parent):
    return Path(shutil.copytree(folder(family), parent / "model"))


def edit_config(folder, **changes):
    path = folder / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


@pytest.fixture(autouse=True)
def one_thread():
    """A tiny model gains nothing from more, and on a busy machine they wait for each other."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


def tokens(trace):
    return [step.token for step in trace.steps]


def logits(model, trace, **inputs):
    """The logits at each step of a trace, from one plain pass with no cache."""
    written = torch.tensor([[*trace.prompt_tokens, *tokens(trace)[:-1]]])
    with torch.no_grad():
        return model(written, use_cache=False, **inputs).logits[0, -len(trace.steps) :].numpy()


def assert_scores(trace, expected, tolerance=2e-3):
    """Every step of the trace holds these raw logits, and the figures that follow from them."""
    for step, row in zip(trace.steps, expected, strict=True):
        scores = torch.from_numpy(row).double().softmax(-1).numpy()
        np.testing.assert_allclose(step.logits, row[list(step.tokens)], atol=tolerance)
        np.testing.assert_allclose(step.generated.score, scores[step.token], rtol=2 * tolerance)
        np.testing.assert_allclose(step.leading.score, scores.max(), rtol=2 * tolerance)


def assert_masks(trace, masks, expected_logits):
    """Every step of the trace was recorded under these masks."""
    for step, mask, row in zip(trace.steps, masks, expected_logits, strict=True):
        assert step.allowed_count == mask.sum()
        assert [each.allowed for each in step.candidates] == mask[list(step.tokens)].tolist()
        mass = torch.from_numpy(row).double().softmax(-1).numpy()[mask].sum()
        np.testing.assert_allclose(step.allowed_mass, mass, rtol=5e-3)
