import pytest

from inspector import InspectorError
from inspector.core.tasks import drive
from inspector.models.remote import http
from inspector.models.remote.detection import server_for
from inspector.records.settings import ModelSettings
from tests.mock_server import HANG, MockSglang, MockTgi, Reply, error


def found(server, **named):
    return drive(server_for(server.address, ModelSettings(**named)))


def ollama(serve):
    server = serve(models=("toy:latest",), owner="library")
    server.routes = lambda: {
        "/v1/models": server.cards,
        "/api/version": lambda _: {"version": "0.24.0"},
        "/api/show": lambda _: {"parameters": "repeat_penalty 1.3"},
    }
    return server


def test_each_kind_is_known_with_its_version(serve):
    vllm, llama_cpp = serve(owner="vllm"), serve(owner="llamacpp")
    vllm.cue(Reply(200, {"version": "0.32.0"}), "/version")
    llama_cpp.cue(Reply(200, {"build_info": "b9222"}), "/props")
    servers = [vllm, llama_cpp, ollama(serve), serve(MockSglang), serve(MockTgi), serve()]
    assert [(each.kind, each.version) for each in map(found, servers)] == [
        ("vllm", "0.32.0"),
        ("llama.cpp", "b9222"),
        ("ollama", "0.24.0"),
        ("sglang", "1.0.1"),
        ("tgi", "3.3.7"),
        ("openai", None),
    ]


def test_a_service_is_asked_once_and_only_for_its_models(serve):
    server = serve()
    assert found(server) == found(server)
    assert [each.path for each in server.log] == ["/v1/models"]


def test_a_lookup_is_retried(serve):
    server = ollama(serve)
    server.cue(error(503), "/api/version", times=1)
    assert found(server).kind == "ollama"


@pytest.mark.parametrize("fault", [HANG, error(503), error(500)])
def test_a_failed_lookup_makes_no_generic_service(serve, monkeypatch, fault):
    server = ollama(serve)
    found(serve())  # the client is ready
    server.cue(fault, "/api/version")
    with monkeypatch.context() as patch, pytest.raises(InspectorError, match=r"timed out|\(50"):
        patch.setattr(http, "LOOKUP_SECONDS", 0.2 if fault == HANG else 20)
        found(server)
    server.cues.clear()
    assert found(server).kind == "ollama"


def test_a_failed_lookup_loses_no_defaults(serve):
    server = ollama(serve)
    server.cue(error(503), "/api/show")
    with pytest.raises(InspectorError, match="503"):
        found(server)
    server.cues.clear()
    assert found(server).defaults == {"repeat_penalty": 1.3}


@pytest.mark.parametrize("answer", [error(403), error(302), error(501), Reply(200, b"<html>")])
def test_a_gateway_may_keep_other_routes_closed(serve, answer):
    server = serve(owner="vllm")
    server.cue(answer, "/version")
    assert (found(server).kind, found(server).version) == ("vllm", None)


def test_a_model_must_be_named_among_several(serve):
    server = serve(models=("small", "large"))
    with pytest.raises(InspectorError, match=r"Name the model.*It has small, large\."):
        found(server)
    assert found(server, model="large").model == "large"


@pytest.mark.parametrize(("face", "placeholder"), [(MockSglang, "default"), (MockTgi, "tgi")])
def test_a_wrong_model_is_refused_though_the_server_would_answer(serve, face, placeholder):
    server = serve(face)
    with pytest.raises(InspectorError, match=r"has no model named other\. It has toy\."):
        found(server, model="other")
    assert found(server, model=placeholder).model == "toy"


def test_a_web_page_is_no_server(serve):
    server = serve()
    server.cue(Reply(200, b"<html>"))
    with pytest.raises(InspectorError, match="address of an inference server"):
        found(server)
