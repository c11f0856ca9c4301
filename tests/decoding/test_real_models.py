"""SmolLM2 against published figures, and against transformers and outlines run on their own."""

import pytest
import torch
import transformers

import inspector
from inspector.records.settings import DEFAULT_MODEL
from tests import libraries, tiny

PERSON = {
    "type": "object",
    "properties": {"name": {"type": "string"}, "age": {"type": "integer"}},
    "required": ["name", "age"],
}
COURSE = {"system": "You create users.", "schema": PERSON, "device": "cpu", "probes": False}


@pytest.fixture(scope="module")
def course():
    return inspector.run("Give me a person with a name and an age.", **COURSE)


def test_the_figures_of_the_course(course):
    """As DeepLearning.AI's "Getting Structured LLM Output" quotes them."""
    percent = {
        course.token_text(s.token): 100 * s.generated.constrained_score for s in course.steps[::-1]
    }
    first, after_john = (
        {course.token_text(each.token): each for each in course.steps[step].candidates}
        for step in (0, course.offsets.index(course.text.index("John")) + 1)
    )
    assert [round(percent[token], 1) for token in ("{", "name")] == [90.8, 99.7]
    assert [round(percent[token]) for token in ("John", " }")] == [7, 94]
    assert round(100 * after_john[" Do"].constrained_score) == 26
    assert round(100 * first['{"'].constrained_score, 1) == 9.2
    assert first["{"].score == pytest.approx(4.8e-6, rel=0.02)


def test_transformers_and_outlines_on_their_own(course):
    model = transformers.AutoModelForCausalLM.from_pretrained(DEFAULT_MODEL, dtype=torch.float32)
    tokenizer = transformers.AutoTokenizer.from_pretrained(DEFAULT_MODEL)
    enforce, raw, masks = libraries.processor(course.case, model, tokenizer), [], []

    def copying(tokens, scores):
        raw.append(scores[0].numpy().copy())
        scores = enforce(tokens, scores)
        masks.append(scores[0].isfinite().numpy())
        return scores

    messages = [vars(message) for message in course.case.messages]
    inputs = tokenizer.apply_chat_template(
        messages, add_generation_prompt=True, return_tensors="pt"
    )
    with inspector.track(model, tokenizer, schema=PERSON, probes=False) as tracked:
        output = model.generate(**inputs, logits_processor=[copying], max_new_tokens=40)
    for trace in (course, *tracked.traces):
        assert [*trace.prompt_tokens, *tiny.tokens(trace)] == output[0].tolist()
        tiny.assert_scores(trace, raw)
        tiny.assert_masks(trace, masks, raw)
    assert tracked.traces[0].case.messages == course.case.messages
