"""track() against an independent forward pass, and against the same call without it."""

import math
import threading

import numpy as np
import pytest
import torch
import transformers
from PIL import Image

import inspector
from inspector.records.settings import ENGINES
from inspector.records.trace_file import dumps, loads
from inspector.views.report import report
from tests import libraries, tiny

PROMPTS = ["Is it red?", "The parcel weighs 2.75 kg. Give me a person with a name."]
ALLOWED = [2, *range(60, 100)]
MODES = {
    "greedy": {},
    "penalty": {"repetition_penalty": 5.0},
    "bans": {"no_repeat_ngram_size": 1, "min_new_tokens": 4},
    "sampling": {"do_sample": True, "temperature": 1.5, "top_k": 5, "top_p": 0.9},
    "samples": {"do_sample": True, "num_return_sequences": 3},
    "beams": {"num_beams": 3, "num_return_sequences": 2},
    "sampled beams": {"num_beams": 2, "num_return_sequences": 2, "do_sample": True},
}


def allowed_after(tokens):
    """Depends on the last token, so that a mask kept for the wrong row or beam shows."""
    return [token for token in ALLOWED if token == 2 or token % 3 != int(tokens[-1]) % 3]


def in_place(tokens, scores, blocked=-math.inf):
    for row, prefix in zip(scores, tokens, strict=True):
        kept = row[allowed_after(prefix)]
        row.fill_(blocked)
        row[allowed_after(prefix)] = kept
    return scores


MASKERS = {
    "function": {"prefix_allowed_tokens_fn": lambda batch, tokens: allowed_after(tokens)},
    "processor": {"logits_processor": [lambda tokens, scores: in_place(tokens, scores)]},
    "finite": {"logits_processor": [lambda tokens, scores: in_place(tokens, scores, -1e9)]},
}


def chat(tokenizer, *messages):
    listed = messages or [{"role": "user", "content": PROMPTS[0]}]
    return tokenizer.apply_chat_template([*listed], add_generation_prompt=True, return_tensors="pt")


def generate(model, inputs, **options):
    torch.manual_seed(3)
    options.setdefault("max_new_tokens", 10)
    return model.generate(**inputs, **options)


def enforcing(engine, family="llama", **constraint):
    case = inspector.make_case("-", engine=engine, **constraint)
    return [libraries.processor(case, *tiny.load(family))]


@pytest.mark.parametrize("masker", MASKERS)
@pytest.mark.parametrize("mode", MODES)
def test_padded_batch_equals_an_independent_pass(mode, masker):
    model, tokenizer = tiny.load()
    inputs = tokenizer(PROMPTS, padding=True, return_tensors="pt")
    options = MODES[mode] | MASKERS[masker] | {"sequence_bias": [[[2], 3.0]]}  # some end early
    plain = generate(model, inputs, **options)
    with inspector.track(model, tokenizer, probes=False, full=True) as tracked:
        output = generate(model, inputs, **options)

    assert torch.equal(output, plain)
    rows = output[:, inputs.input_ids.shape[1] :].tolist()
    for index, (trace, arrays, row) in enumerate(
        zip(tracked.traces, tracked.arrays, rows, strict=True)
    ):
        assert trace.rendered_prompt == PROMPTS[2 * index // len(rows)]
        assert tiny.tokens(trace) == (row[: row.index(2) + 1] if 2 in row else row)
        assert trace.stop_reason == ("stop" if 2 in row else "length")
        assert (trace.origin.kind, trace.valid, trace.evidence) == ("tracked", None, None)
        logits = tiny.logits(model, trace)
        before = [trace.prompt_tokens[-1], *tiny.tokens(trace)[:-1]]
        masks = [np.isin(range(logits.shape[1]), allowed_after([token])) for token in before]
        tiny.assert_scores(trace, logits)
        tiny.assert_masks(trace, masks, logits)
        np.testing.assert_allclose(arrays.logits, logits, atol=2e-3)
        np.testing.assert_array_equal(arrays.allowed, masks)


@pytest.mark.parametrize(
    "options",
    [
        {"repetition_penalty": 50.0, "no_repeat_ngram_size": 1},
        {"do_sample": True, "top_k": 3, "temperature": 9.0},
        {"do_sample": True, "temperature": 9.0, "logits_processor": "warper"},
    ],
)
def test_samplers_and_penalties_are_no_mask(options):
    model, tokenizer = tiny.load()
    if "logits_processor" in options:
        options = options | {"logits_processor": [transformers.TopKLogitsWarper(3)]}
    with inspector.track(model, tokenizer) as tracked:
        generate(model, chat(tokenizer), max_new_tokens=30, **options)
    (trace,) = tracked.traces
    assert {step.status for step in trace.steps} == {"agreed", "sampled"}
    assert not any(step.masked for step in trace.steps)
    assert not trace.case.mask


@pytest.mark.parametrize("engine", ENGINES)
def test_a_librarys_processor_gives_the_trace_of_our_own_run(engine):
    model, tokenizer = tiny.load()
    choices = ["red", "green", "blue"]
    processors = enforcing(engine, choices=choices)
    with inspector.track(model, tokenizer, choices=choices) as tracked:
        generate(model, chat(tokenizer), logits_processor=processors)
    (trace,) = tracked.traces
    rerun = inspector.run(trace.case)

    assert (trace.engine, trace.valid, trace.case.prompt) == (engine, True, PROMPTS[0])
    assert (trace.prompt_tokens, trace.text) == (rerun.prompt_tokens, rerun.text)
    assert trace.evidence.probes == rerun.evidence.probes != ()
    ours, theirs = (each.evidence.options[0].options for each in (rerun, trace))
    assert [o.constrained_score for o in theirs] == pytest.approx(
        [o.constrained_score for o in ours], rel=1e-3
    )
    assert trace.branch(0, "blue").text == "blue"


def test_outlines_generator_and_pipeline_in_one_block():
    model, tokenizer = tiny.fresh()
    outlines = libraries.outlines
    generator = outlines.Generator(
        outlines.from_transformers(model, tokenizer), outlines.types.JsonSchema(tiny.PERSON)
    )
    pipeline = transformers.pipeline("text-generation", model=model, tokenizer=tokenizer)
    with inspector.track(model, tokenizer, schema=tiny.PERSON) as tracked:
        texts = [generator(PROMPTS[0], max_new_tokens=80)]
        assert len(tracked.traces) == 1
        texts += generator.batch(PROMPTS, max_new_tokens=80)
        generator.logits_processor.reset()
        (piped,) = pipeline(
            PROMPTS[1],
            logits_processor=[generator.logits_processor],
            max_new_tokens=80,
            return_full_text=False,
        )
    assert [trace.text for trace in tracked.traces] == [*texts, piped["generated_text"]]
    for trace in tracked.traces:
        tiny.assert_scores(trace, tiny.logits(model, trace))
        assert trace.evidence is not None
        assert inspector.Trace.of(loads(dumps(trace))) == trace
        assert trace.verdict.headline in report(trace)
        assert len(trace.table()) == len(trace.steps)


def test_without_a_constraint_a_trace_still_shows():
    model, tokenizer = tiny.load()
    with inspector.track(model, tokenizer) as tracked:
        generate(model, chat(tokenizer), **MASKERS["function"])
    trace = inspector.Trace.of(loads(dumps(tracked.traces[0])))
    assert trace.valid is None
    assert trace.evidence.probes
    assert trace.verdict.headline in report(trace)
    with pytest.raises(inspector.InspectorError, match="does not know its constraint"):
        trace.branch(0, "a")
    assert not trace.branch(1, mask=False).steps[1].masked
    with pytest.raises(inspector.InspectorError, match="full=True"):
        _ = tracked.arrays


@pytest.mark.parametrize("family", ["llama", "sentencepiece", "no-template"])
@pytest.mark.parametrize("roles", ["", "user", "system user", "user assistant user"])
def test_the_case_gives_the_same_prompt_again(family, roles):
    model, tokenizer = tiny.load(family)
    messages = [{"role": role, "content": f"{role} says"} for role in roles.split()]
    templated = bool(messages and tokenizer.chat_template)
    inputs = chat(tokenizer, *messages) if templated else tokenizer("Hi", return_tensors="pt")
    with inspector.track(model, tokenizer, probes=False) as tracked:
        generate(model, inputs, num_beams=2, max_new_tokens=4)
    (trace,) = tracked.traces
    rerun = inspector.run(trace.case, probes=False)
    assert [m.role for m in trace.case.messages] == (roles.split() if templated else ["user"])
    assert (rerun.prompt_tokens, rerun.text) == (trace.prompt_tokens, trace.text)


def test_the_case_keeps_the_sampler_and_names_what_it_cannot():
    model, tokenizer = tiny.load()
    with inspector.track(model, tokenizer, probes=False) as tracked:
        generate(model, chat(tokenizer), **MODES["sampling"], **MODES["penalty"])
    case = tracked.traces[0].case
    assert (case.temperature, case.top_k, case.top_p, case.max_tokens) == (1.5, 5, 0.9, 10)
    assert "RepetitionPenalty" in case.note


def test_the_model_is_left_as_it_was_after_an_error():
    model, tokenizer = tiny.load()
    attributes, hooks = dict(vars(model)), dict(model._forward_hooks)

    def failing(tokens, scores):
        raise KeyError("mine")

    with pytest.raises(KeyError, match="mine"), inspector.track(model, tokenizer) as tracked:
        generate(model, chat(tokenizer), num_beams=2, logits_processor=[failing])
    assert (vars(model).keys(), model._forward_hooks) == (attributes.keys(), hooks)
    generate(model, chat(tokenizer))
    assert tracked.traces == []


@pytest.mark.filterwarnings("ignore:A tracked sequence was not probed")
def test_probes_leave_the_random_state_alone():
    model, tokenizer = tiny.fresh("no-template")
    model.train()  # dropout draws random numbers in every pass
    inputs = tokenizer("Hi", return_tensors="pt")
    generate(model, inputs, do_sample=True, **MASKERS["function"])
    expected = torch.get_rng_state()
    with inspector.track(model, tokenizer) as tracked:
        generate(model, inputs, do_sample=True, **MASKERS["function"])
    assert torch.equal(torch.get_rng_state(), expected)
    assert len(tracked.traces) == 1


def test_a_row_that_the_users_criterion_ends_has_no_padding_steps():
    model, tokenizer = tiny.load()
    inputs = tokenizer(PROMPTS, padding=True, return_tensors="pt")
    end = inputs.input_ids.shape[1] + 3

    def first_row(tokens, scores, **_):
        return torch.tensor([tokens.shape[1] >= end, False])

    with inspector.track(model, tokenizer, probes=False) as tracked:
        generate(model, inputs, stopping_criteria=[first_row], return_dict_in_generate=True)
    assert [(len(t.steps), t.stop_reason) for t in tracked.traces] == [(3, "stop"), (10, "length")]


def test_an_empty_mask_is_a_dead_end():
    model, tokenizer = tiny.load()
    inputs = chat(tokenizer)

    def ends(tokens, scores):
        return scores - math.inf if tokens.shape[1] >= inputs.input_ids.shape[1] + 2 else scores

    with inspector.track(model, tokenizer) as tracked:
        generate(model, inputs, logits_processor=[ends])
    assert [(len(t.steps), t.stop_reason) for t in tracked.traces] == [(2, "dead-end")]


def test_more_beams_than_the_mask_has_outputs():
    model, tokenizer = tiny.load()
    with inspector.track(model, tokenizer) as tracked:
        output = generate(
            model,
            chat(tokenizer),
            prefix_allowed_tokens_fn=lambda batch, tokens: [2] if tokens[-1] == 70 else [70],
            num_beams=4,
            num_return_sequences=4,
        )
    assert len(tracked.traces) == len(output)
    assert tiny.tokens(tracked.traces[0]) == [70, 2]
    for trace in tracked.traces:
        tiny.assert_scores(trace, tiny.logits(model, trace))


def test_generate_in_another_thread():
    model, tokenizer = tiny.load()
    streamer = transformers.TextIteratorStreamer(tokenizer, skip_prompt=True, timeout=30)
    options = {"streamer": streamer, "prefix_allowed_tokens_fn": lambda *_: ALLOWED[1:]}
    with inspector.track(model, tokenizer, probes=False) as tracked:
        thread = threading.Thread(target=lambda: generate(model, chat(tokenizer), **options))
        thread.start()
        text = "".join(streamer)
        thread.join()
    assert [trace.text for trace in tracked.traces] == [text]


def test_a_picture_is_probed_and_never_dropped_in_silence():
    model, _ = tiny.load("mllama")
    processor = transformers.AutoProcessor.from_pretrained(tiny.folder("mllama"))
    inputs = processor(Image.new("RGB", (30, 30), "red"), "<|image|>Is it?", return_tensors="pt")
    with inspector.track(model, processor) as tracked:
        generate(model, inputs, **MASKERS["function"])
    (trace,) = tracked.traces
    assert trace.evidence.probes
    with pytest.raises(inspector.InspectorError, match="no picture"):
        inspector.run(trace.case)


def test_embeddings_are_recorded_and_not_probed():
    model, tokenizer = tiny.load()
    inputs = chat(tokenizer)
    embedded = {"inputs_embeds": model.get_input_embeddings()(inputs.input_ids)}
    with inspector.track(model, tokenizer) as tracked:
        generate(model, inputs)
        with pytest.warns(UserWarning, match="not probed"):
            generate(model, embedded)
    by_tokens, trace = tracked.traces
    tiny.assert_scores(trace, tiny.logits(model, by_tokens))
    assert trace.evidence is None


def test_more_work_needs_the_same_weights_and_the_same_mask():
    model, tokenizer = tiny.fresh()
    with inspector.track(model, tokenizer, regex="[a-z]+") as tracked:
        generate(model, chat(tokenizer), **MASKERS["function"])
        model.lm_head.weight.data *= 2
        generate(model, chat(tokenizer), logits_processor=enforcing("outlines", regex="[a-z]+"))
    other_mask, other_weights = tracked.traces
    with pytest.raises(inspector.InspectorError, match="mask is not the one"):
        other_mask.look_up(0, "a")
    with pytest.raises(inspector.InspectorError, match="other weights"):
        other_weights.look_up(0, "a")


def test_a_call_that_cannot_be_tracked_warns_and_still_answers():
    model, tokenizer = tiny.load()
    earlier, expected = model.generate, generate(model, chat(tokenizer))
    with inspector.track(model, tokenizer) as tracked:
        with pytest.warns(UserWarning, match="Only greedy decoding"):
            assisted = generate(model, chat(tokenizer), prompt_lookup_num_tokens=2)
        with pytest.warns(UserWarning, match="before the block"):
            bound = earlier(**chat(tokenizer), max_new_tokens=10)
    assert assisted.tolist() == bound.tolist() == expected.tolist()
    assert tracked.traces == []


def test_bad_arguments():
    model, tokenizer = tiny.load()
    for arguments, options, message in [
        ((tokenizer, model), {}, "needs a causal transformers model"),
        ((model, None), {}, "tokenizer"),
        ((model, tokenizer), {"shema": {}}, "no option shema"),
        ((model, tokenizer), {"regex": "("}, "invalid"),
    ]:
        with pytest.raises(inspector.InspectorError, match=message):
            inspector.track(*arguments, **options).__enter__()
    with (
        inspector.track(model, tokenizer),
        pytest.raises(inspector.InspectorError, match="already"),
    ):
        inspector.track(model, tokenizer).__enter__()
