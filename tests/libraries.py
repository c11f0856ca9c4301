"""Each engine through its library's own integration: the ground truth for our masks."""

import json
import os
import re
import sys

os.environ.setdefault("TORCHDYNAMO_DISABLE", "1")  # outlines would compile its kernel for 20 s

import llguidance
import llguidance.hf
import lmformatenforcer
import numpy as np
import outlines
import torch
import transformers
import xgrammar
from outlines.backends.llguidance import LLGuidanceLogitsProcessor

SEPARATORS = {"compact": (",", ":"), "spaced": (", ", ": ")}


def processor(case, model, tokenizer):
    """A fresh logits processor that enforces the case's constraint with the case's engine."""
    stops = model.generation_config.eos_token_id
    stops = list(dict.fromkeys([tokenizer.eos_token_id, *np.ravel(stops).tolist()]))
    pattern = "|".join(map(re.escape, case.choices)) if case.choices else case.regex
    build = {
        "outlines": _outlines,
        "xgrammar": _xgrammar,
        "llguidance": _llguidance,
        "lm-format-enforcer": _lm_format_enforcer,
    }[case.engine]
    return build(case, pattern, model, tokenizer, stops)


def masks(trace, model, tokenizer):
    """The library's mask at each step of the trace's answer."""
    enforce = processor(trace.case, model, tokenizer)
    written = [*trace.prompt_tokens, *(step.token for step in trace.steps)]
    return [
        enforce(torch.tensor([written[:end]]), torch.zeros(1, _size(model)))[0].isfinite().numpy()
        for end in range(len(trace.prompt_tokens) + trace.answer_step, len(written))
    ]


def _size(model):
    return model.config.get_text_config().vocab_size


def _outlines(case, pattern, model, tokenizer, stops):
    spaces = {"compact": "", "flexible": r"[ \t\n\r]*"}.get(case.whitespace)
    kind = (
        outlines.types.Regex(pattern)
        if pattern
        else outlines.types.JsonSchema(case.schema, whitespace_pattern=spaces, ensure_ascii=False)
    )
    return outlines.Generator(outlines.from_transformers(model, tokenizer), kind).logits_processor


def _xgrammar(case, pattern, model, tokenizer, stops):
    info = xgrammar.TokenizerInfo.from_huggingface(
        tokenizer, vocab_size=_size(model), stop_token_ids=stops
    )
    compiler = xgrammar.GrammarCompiler(info)
    if pattern:
        compiled = compiler.compile_regex(pattern)
    elif case.grammar:
        is_gbnf = "::=" in case.grammar
        compiled = (compiler.compile_grammar if is_gbnf else compiler.compile_lark)(case.grammar)
    else:
        options = {"any_order": True} if case.key_order == "any" else {}
        if case.whitespace in SEPARATORS:
            options |= {"any_whitespace": False, "separators": SEPARATORS[case.whitespace]}
        compiled = compiler.compile_json_schema(case.schema, **options)
    return xgrammar.contrib.hf.LogitsProcessor(compiled)


def _llguidance(case, pattern, model, tokenizer, stops):
    if pattern:
        grammar = llguidance.grammar_from("regex", pattern)
    elif case.grammar:
        grammar = llguidance.grammar_from("grammar", case.grammar)
    else:
        schema = dict(case.schema)
        if separators := SEPARATORS.get(case.whitespace):
            layout = dict(zip(("item_separator", "key_separator"), separators, strict=True))
            schema["x-guidance"] = layout | {"whitespace_flexible": False}
        grammar = llguidance.grammar_from("json_schema", json.dumps(schema))
    size = max(_size(model), len(tokenizer))
    words = llguidance.hf.from_tokenizer(tokenizer, n_vocab=size, eos_token=stops)
    return LLGuidanceLogitsProcessor(grammar, words, "torch")


def _lm_format_enforcer(case, pattern, model, tokenizer, stops):
    # The integration imports one class from where transformers no longer keeps it.
    import transformers.tokenization_utils as old_home

    old_home.PreTrainedTokenizerBase = transformers.PreTrainedTokenizerBase
    from lmformatenforcer.integrations import transformers as integration

    parser = (
        lmformatenforcer.RegexParser(pattern)
        if pattern
        else lmformatenforcer.JsonSchemaParser(case.schema)
    )
    data = integration.build_token_enforcer_tokenizer_data(tokenizer)
    data.eos_token_id = stops
    allowed = integration.build_transformers_prefix_allowed_tokens_fn(data, parser)
    parser.config.force_json_field_order = case.key_order == "schema"
    if case.whitespace != "default":
        parser.config.max_consecutive_whitespaces = sys.maxsize * (case.whitespace == "flexible")
    return transformers.PrefixConstrainedLogitsProcessor(allowed, 1)
