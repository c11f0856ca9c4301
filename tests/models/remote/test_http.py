import pickle
import time
from email.utils import formatdate

import pytest

from inspector.core.tasks import Running, Stop, drive
from inspector.models.remote import http
from tests.mock_server import CUT, DROP, HANG, Reply, error


def get(server):
    return drive(http.get(server.address, "/v1/models"))


@pytest.fixture
def pauses(monkeypatch):
    asked = []

    def wait(seconds):
        asked.append(seconds)
        yield []

    monkeypatch.setattr(http, "_wait", wait)
    return asked


@pytest.mark.parametrize(
    ("answer", "tries", "message"),
    [
        (CUT, 3, "cut the connection"),
        (DROP, 3, "cut the connection"),
        (error(429, "Slow down"), 4, r"over its rate limit \(429\) after several tries: Slow down"),
        (Reply(502, b"<html>nginx</html>"), 4, r"busy or down \(502\) after several tries\.$"),
        (error(500, "Out of memory"), 2, r"failed \(500\): Out of memory"),
        (Reply(200, {"error": {"code": 429, "message": "Upstream"}}), 4, "rate limit.*Upstream"),
    ],
)
def test_a_fault_is_retried_and_then_named(serve, answer, tries, message):
    server = serve()
    server.cue(answer, times=2 * tries - 1)
    with pytest.raises((http.Unavailable, http.Rejected), match=message):
        get(server)
    assert len(server.log) == tries
    assert get(server)["data"]  # at its last try


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (Reply(200, b"<html>Welcome</html>"), "did not answer with whole JSON"),
        (Reply(200, b"\xff\x00\xfe"), "did not answer with whole JSON"),
        (Reply(200, b'data: {"choices": []}\n\ndata: [DONE]\n\n'), "answered with a stream"),
        (Reply(200, b'{"done": false}\n{"done": true}\n'), "answered with a stream"),
        (Reply(200, {"error": "No quota"}), r"failed \(200\): No quota"),
        (Reply(422, {"detail": [{"msg": "Field required"}]}), "refused.*Field required"),
        (Reply(404, b"404 page not found"), r"/v1/models was not found \(404\)"),
    ],
)
def test_a_wrong_reply_is_named_at_once(serve, answer, message):
    server = serve()
    server.cue(answer)
    with pytest.raises(http.Rejected, match=message) as raised:
        get(server)
    assert len(server.log) == 1
    assert str(pickle.loads(pickle.dumps(raised.value))) == str(raised.value)


def test_a_cut_after_the_last_pause_is_named(serve):
    server = serve()
    server.cue(error(503), times=3)
    server.cue(DROP)
    with pytest.raises(http.Unavailable, match="cut the connection"):
        get(server)


def test_retry_after_is_obeyed(serve, pauses):
    server = serve()
    for asked in ("7", formatdate(time.time() + 30, usegmt=True), "soon"):
        server.cue(error(429, Retry_After=asked), times=1)
    assert get(server)["data"]
    assert pauses == [7, pytest.approx(25, abs=5), http.PAUSES[2]]


def test_a_long_pause_is_not_waited_for(serve, pauses):
    server = serve()
    server.cue(error(429, Retry_After="3600"))
    with pytest.raises(http.Unavailable, match="pause of 3,600 s"):
        get(server)
    assert not pauses


def test_a_time_out_closes_the_connection(serve, monkeypatch):
    server = serve()
    get(server)  # the client is ready
    monkeypatch.setattr(http, "LOOKUP_SECONDS", 0.2)
    server.cue(HANG)
    with pytest.raises(http.Unavailable, match=r"timed out: no whole answer in 0\.2 s"):
        get(server)
    assert server.hung_up.wait(5)


def test_an_endless_reply_is_given_up(serve, monkeypatch):
    monkeypatch.setattr(http, "MAX_REPLY_BYTES", 10)
    with pytest.raises(http.Unavailable, match="sent over"):
        get(serve())


def test_a_stop_closes_the_connection(serve):
    server = serve()
    server.cue(HANG)
    running = Running(http.post(server.address, "/v1/chat/completions", {}))
    assert server.waiting.wait(5)
    with pytest.raises(Stop):
        running.resume(Stop())
    assert server.hung_up.wait(5)


def test_no_cookie_is_kept(serve):
    one, other = serve(), serve()
    one.cue(Reply(200, {}, {"Set-Cookie": "session=1; Path=/"}))
    get(one), get(other)
    assert "cookie" not in other.log[0].headers
