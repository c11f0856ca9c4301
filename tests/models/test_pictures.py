"""Vision models: a tiny Llama 3.2 Vision, and the real SmolVLM."""

import io

import pytest
import torch
import transformers
from PIL import Image, ImageDraw

import inspector
from inspector.core.pictures import open_picture
from inspector.records.settings import ENGINES, VISION_MODEL
from inspector.records.trace_file import dumps, loads
from tests import libraries, tiny

QUESTION = "What colour is the square?"


def square(colour):
    picture = Image.new("RGB", (96, 64), "white")
    ImageDraw.Draw(picture).rectangle((4, 4, 54, 54), fill=colour)
    return picture


def processed(name, picture, **options):
    processor = transformers.AutoProcessor.from_pretrained(name)
    parts = [{"type": "image"}, {"type": "text", "text": QUESTION}]
    text = processor.apply_chat_template(
        [{"role": "user", "content": parts}], add_generation_prompt=True
    )
    return processor(
        text=text, images=[picture], return_tensors="pt", add_special_tokens=False, **options
    )


def mllama_logits(trace, picture):
    inputs = dict(processed(tiny.folder("mllama"), picture))
    assert list(trace.prompt_tokens) == inputs.pop("input_ids")[0].tolist()
    del inputs["attention_mask"]
    seen = inputs["cross_attention_mask"]
    inputs["cross_attention_mask"] = torch.cat([seen, *[seen[:, -1:]] * (len(trace.steps) - 1)], 1)
    return tiny.logits(tiny.load("mllama")[0], trace, **inputs)


def mllama_case(picture, **options):
    return inspector.make_case(
        QUESTION, model=tiny.folder("mllama"), image=picture, max_tokens=12, **options
    )


@pytest.mark.parametrize("engine", ENGINES)
def test_llama_vision_with_every_engine(engine):
    trace = inspector.run(mllama_case(square("red"), schema=tiny.PERSON, engine=engine))
    logits = mllama_logits(trace, square("red"))
    tiny.assert_scores(trace, logits)
    tiny.assert_masks(trace, libraries.masks(trace, *tiny.load("mllama")), logits)


def test_pictures_stay_apart_in_batches_beams_and_branches():
    pictures = [square("red"), square("blue")]
    traces = inspector.run_many([mllama_case(picture, beams=2) for picture in pictures])
    assert traces[0].steps[0].logits != traces[1].steps[0].logits
    for trace, picture in zip(traces, pictures, strict=True):
        for each in (*trace.beams, inspector.Trace.of(loads(dumps(trace))).branch(3, "a")):
            tiny.assert_scores(each, mllama_logits(each, picture))


def test_a_vision_model_without_a_picture():
    trace = inspector.run(QUESTION, model=tiny.folder("mllama"), max_tokens=6)
    for each in (trace, trace.branch(2, "a")):
        tiny.assert_scores(each, tiny.logits(tiny.load("mllama")[0], each))


def test_qwen_vision_needs_no_torchvision_for_text():
    trace = inspector.run(QUESTION, model=tiny.folder("qwen-vl"), max_tokens=6)
    assert trace.rendered_prompt == f"<|start|>user\n{QUESTION}<|end|>\n<|start|>assistant\n"
    for each in (trace, trace.branch(2, "a")):
        tiny.assert_scores(each, tiny.logits(tiny.load("qwen-vl")[0], each))


@pytest.mark.skipif(transformers.utils.is_torchvision_available(), reason="it is installed")
def test_qwen_vision_says_what_a_picture_needs():
    with pytest.raises(inspector.InspectorError, match=r"Install torchvision .* start again\.$"):
        inspector.run(QUESTION, model=tiny.folder("qwen-vl"), image=square("red"))


def test_a_text_model_names_one_that_can_see():
    with pytest.raises(inspector.InspectorError, match=f"cannot see pictures. Use {VISION_MODEL}"):
        inspector.run(QUESTION, model=tiny.folder(), image=square("red"))


def test_smolvlm_reads_a_phone_photo_as_taken():
    upright, exif, photo = square("red"), Image.Exif(), io.BytesIO()
    exif[0x0112] = 6  # "turn me a quarter clockwise"
    upright.transpose(Image.Transpose.ROTATE_90).save(photo, "PNG", exif=exif)
    options = {"model": VISION_MODEL, "split_images": False, "device": "cpu"}
    trace = inspector.run(QUESTION, image=photo.getvalue(), choices=[" Red", " Blue"], **options)

    assert trace.text == " Red"
    assert (
        open_picture(inspector.Trace.of(loads(dumps(trace))).case.images[0]).tobytes()
        == upright.tobytes()
    )
    inputs = processed(VISION_MODEL, upright, do_image_splitting=False)
    assert list(trace.prompt_tokens) == inputs.input_ids[0].tolist()
    model = transformers.AutoModelForImageTextToText.from_pretrained(
        VISION_MODEL, dtype=torch.float32
    )
    pixels = {name: value for name, value in inputs.items() if name.startswith("pixel")}
    tiny.assert_scores(trace, tiny.logits(model, trace, **pixels))
