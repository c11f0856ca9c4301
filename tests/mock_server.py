"""A server on loopback, with a toy model behind it whose p and q are known by construction.

It has the face of an OpenAI-style service, of SGLang or of TGI, and misbehaves on cue.
"""

import json
import math
import re
import select
import socket
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, NamedTuple

import pytest

import inspector
from inspector.core.addresses import KEY_VARIABLE
from inspector.decoding.remote import asking
from inspector.models.remote import by_ids, detection, http

PROMPT = "The parcel weighs 2.75 kg."
SCHEMA = {
    "type": "object",
    "properties": {"weight_kg": {"type": "integer"}},
    "required": ["weight_kg"],
    "additionalProperties": False,
}
BOS, EOS, TURN = "<s>", "</s>", "\nAnswer:"
HEAD = '{"weight_kg": '
# What follows each output so far. After any other, the model stops.
PARCEL = {
    "": {'{"': 0.7, "The": 0.3},
    '{"': {"weight_kg": 1.0},
    '{"weight_kg': {'":': 1.0},
    '{"weight_kg":': {" ": 1.0},
    HEAD: {"2": 0.8, "3": 0.2},
    HEAD + "2": {".": 0.9, "7": 0.06, "}": 0.04},
    HEAD + "2.": {"7": 1.0},
    HEAD + "2.7": {"5": 1.0},
    HEAD + "2.75": {"}": 1.0},
    HEAD + "27": {"5": 0.75, "}": 0.25},
    HEAD + "275": {"}": 1.0},
}
POINT = 5  # the step at which the model wants "."
VOCABULARY = [BOS, EOS, '{"', "The", "weight_kg", '":', "\n", *map(chr, range(32, 127))]
TAIL = 1e-9  # about what each token has that the table leaves out


def tokenize(text):
    pieces = "|".join(map(re.escape, sorted(VOCABULARY, key=len, reverse=True)))
    return [VOCABULARY.index(each) for each in re.findall(pieces, text)]


def detokenize(ids):
    return "".join(VOCABULARY[each] for each in ids)


def is_allowed(output, token):
    """The mask of `SCHEMA`, which stands for any constraint."""
    if token == EOS:
        return output.endswith("}")
    text = output + token
    return HEAD.startswith(text) or bool(re.fullmatch(re.escape(HEAD) + r"\d+}?", text))


class Written(NamedTuple):
    token: str
    logprobs: dict[str, float]  # of the whole vocabulary, best first

    @property
    def logprob(self):
        return self.logprobs[self.token]

    def top(self, count):
        return list(self.logprobs.items())[:count]


@dataclass
class Model:
    table: dict[str, dict[str, float]]

    def logprobs(self, text, masked=False, penalty=1, penalised=(), temperature=1):
        output = text.rpartition(TURN)[2]
        row = self.table.get(output, {EOS: 1.0})
        weights = {}
        for index, token in enumerate(VOCABULARY):
            logit = 25 + math.log(row.get(token, TAIL * (1 - index / 200)))
            logit /= (penalty if token in penalised else 1) * temperature
            weights[token] = 0 if masked and not is_allowed(output, token) else math.exp(logit)
        total = sum(weights.values())
        ranked = sorted(weights.items(), key=lambda each: -each[1])
        return {token: math.log(each / total) if each else -math.inf for token, each in ranked}

    def write(self, prompt, limit, penalised=(), **settings):
        """Always the likeliest token. A penalty acts on `penalised`, and on what it has written."""
        written = []
        while len(written) < limit and not is_finished(written):
            tokens = [each.token for each in written]
            seen = [*penalised, *tokens]
            logprobs = self.logprobs(prompt + "".join(tokens), penalised=seen, **settings)
            written.append(Written(next(iter(logprobs)), logprobs))
        return written


def is_finished(written):
    return bool(written) and written[-1].token == EOS


def text_of(written):
    return "".join(each.token for each in written if each.token != EOS)


def rendered(messages, opening=BOS):
    return opening + "\n".join(each["content"] for each in messages) + TURN


class Got(NamedTuple):
    path: str
    headers: dict[str, str]
    body: Any  # empty for a GET


class Reply(NamedTuple):
    status: int
    body: Any = b""  # bytes, or data for JSON
    headers: dict[str, str] | None = None


def error(status, words="", **headers):
    named = {name.replace("_", "-"): value for name, value in headers.items()}
    return Reply(status, {"error": {"message": words}} if words else b"", named)


# What a cue may give in place of a reply.
HANG, CUT, DROP = "say nothing", "stop in mid-body", "close the connection"


@dataclass
class Cue:
    answer: Reply | str
    path: str
    when: Callable[[Any], Any]
    times: float


class MockServer:
    """An OpenAI-style service."""

    owner = "someone"

    def __init__(self, table=PARCEL, models=("toy",), key=None, prefix="", **habits):
        self.model, self.models, self.key, self.prefix = Model(table), models, key, prefix
        self.masks = self.gives_logprobs = True
        vars(self).update(habits)
        self.log: list[Got] = []
        self.cues: list[Cue] = []
        self.waiting, self.hung_up = threading.Event(), threading.Event()
        self._http = _Http(("127.0.0.1", 0), _Handler)
        self._http.mock = self
        self.address = f"http://127.0.0.1:{self._http.server_port}{prefix}"
        threading.Thread(target=self._http.serve_forever, args=(0.005,), daemon=True).start()

    def close(self):
        self._http.shutdown()
        self._http.server_close()

    def cue(self, answer, path="", when=lambda body: True, times=math.inf):
        """For requests to `path`, or to any, whose body meets `when`."""
        self.cues.append(Cue(answer, path, when, times))

    def sent(self, path):
        return [each.body for each in self.log if each.path == self.prefix + path]

    def answer(self, got):
        path = got.path.removeprefix(self.prefix)
        self.log.append(got)
        for cue in self.cues:
            if cue.times > 0 and cue.path in ("", path) and cue.when(got.body):
                cue.times -= 1
                return cue.answer
        if self.needs_key(path) and got.headers.get("authorization") != f"Bearer {self.key}":
            return error(401, f"Incorrect key: {got.headers.get('authorization')}")
        route = got.path.startswith(self.prefix) and self.routes().get(path)
        reply = route(got.body) if route else error(404, "Not Found")
        return reply if isinstance(reply, Reply) else Reply(200, reply)

    def needs_key(self, path):
        return self.key is not None

    def routes(self):
        return {"/v1/models": self.cards, "/v1/chat/completions": self.chat}

    def cards(self, _):
        return {"data": [{"id": name, "owned_by": self.owner or name} for name in self.models]}

    def chat(self, body):
        if body["model"] not in self.models:
            return error(404, f"The model {body['model']} does not exist.")
        masked = self.masks and "response_format" in body
        written = self.model.write(rendered(body["messages"]), body["max_tokens"], masked=masked)
        count = body.get("top_logprobs", 0) if self.gives_logprobs else 0
        lists = [[(t, max(figure, -9999)) for t, figure in each.top(count)] for each in written]
        return _chat_reply(written, lists[: -1 if is_finished(written) else None] if count else ())


def _chat_reply(written, lists, **more):
    entries = [
        {
            "token": each.token,
            "logprob": each.logprob,
            "top_logprobs": [{"token": token, "logprob": figure} for token, figure in listed],
        }
        for each, listed in zip(written, lists, strict=False)
    ]
    choice = {
        "message": {"role": "assistant", "content": text_of(written)},
        "logprobs": {"content": entries} if entries else None,
        "finish_reason": "stop" if is_finished(written) else "length",
    }
    return {"choices": [choice | more], "usage": {"completion_tokens": len(written)}}


class MockSglang(MockServer):
    """Its output's figures follow the mask, penalty and temperature. Those of a prompt are raw."""

    owner = "sglang"
    secret = "admin-key-in-server-info"
    config_penalty = 1  # the model's own, which only the chat route applies
    sampling_defaults = "model"
    weights = "org/toy"
    adapter = None  # the table of one named "tuned"

    def routes(self):
        return super().routes() | {
            "/generate": self.generate,
            "/server_info": self.server_info,
            "/model_info": lambda _: {"model_path": self.weights, "weight_version": "default"},
            "/tokenize": self.tokenize,
            "/detokenize": lambda body: {"text": detokenize(body["tokens"])},
        }

    def cards(self, body):
        adapters = [{"id": "tuned", "owned_by": "sglang", "parent": "toy"}] if self.adapter else []
        return {"data": super().cards(body)["data"] + adapters}

    def server_info(self, _):
        told = {"version": "1.0.1", "sampling_defaults": self.sampling_defaults}
        return told | {"admin_api_key": self.secret}

    def tokenize(self, body):
        opening = BOS if body.get("add_special_tokens", True) else ""
        return {"tokens": tokenize(opening + body["prompt"])}

    def chat(self, body):
        ids = tokenize(rendered(body["messages"]))
        settings = {"repetition_penalty": self.config_penalty} | body
        settings |= {"max_new_tokens": body["max_tokens"]}
        adapter = body["model"].partition(":")[2] or body.get("lora_path")
        written = self._write(ids, settings, adapter)
        count = body.get("top_logprobs", 0)
        more = {"prompt_token_ids": ids} if body.get("return_prompt_token_ids") else {}
        if body.get("return_meta_info"):
            more["meta_info"] = self._figures("output", written, count)
        return _chat_reply(written, [self._top(each, count) for each in written if count], **more)

    def generate(self, body):
        ids = tokenize(BOS + body["text"]) if "text" in body else body["input_ids"]
        if isinstance(ids[0], list):
            return [self.generate(body | {"input_ids": each}) for each in ids]
        written = self._write(ids, body.get("sampling_params", {}), body.get("lora_path"))
        meta = {"finish_reason": {"type": "stop" if is_finished(written) else "length"}}
        if body.get("return_logprob"):
            count, start = body["top_logprobs_num"], body.get("logprob_start_len", len(ids))
            model = Model(self.adapter) if body.get("lora_path") else self.model
            read = [
                Written(VOCABULARY[ids[at]], model.logprobs(detokenize(ids[:at])))
                for at in range(start, len(ids))
            ]
            meta |= self._figures("output", written, count) | self._figures("input", read, count)
            if read:
                meta["input_token_logprobs"][0][0] = meta["input_top_logprobs"][0] = None
        return {"text": text_of(written), "meta_info": meta | {"prompt_tokens": len(ids)}}

    def _write(self, ids, settings, adapter):
        return (Model(self.adapter) if adapter else self.model).write(
            detokenize(ids),
            settings.get("max_new_tokens", 128),
            masked=bool(settings.keys() & {"response_format", "json_schema", "regex", "ebnf"}),
            penalty=settings.get("repetition_penalty", 1),
            temperature=settings.get("temperature") or 1,
        )

    def _figures(self, side, written, count):
        def entry(token, logprob):
            return [logprob, VOCABULARY.index(token), token]

        return {
            f"{side}_token_logprobs": [entry(each.token, each.logprob) for each in written],
            f"{side}_top_logprobs": [[entry(*one) for one in self._top(e, count)] for e in written],
        }

    def _top(self, written, count):
        return [(token, max(figure, -3.4028235e38)) for token, figure in written.top(count)]


class MockTgi(MockServer):
    """Its lists follow the mask and the samplers, and leave blocked tokens out."""

    owner = None  # the model itself
    opening = BOS  # of its chat template
    adapter = None  # the table of any that a request names

    def needs_key(self, path):
        return super().needs_key(path) and path not in ("/info", "/v1/models", "/chat_tokenize")

    def routes(self):
        return super().routes() | {
            "/info": lambda _: {"router": "text-generation-router", "version": "3.3.7"},
            "/generate": self.generate,
            "/v1/completions": self.complete,
            "/tokenize": lambda body: self._tokens(body["inputs"], opens=True),
            "/chat_tokenize": self.chat_tokenize,
        }

    def chat_tokenize(self, body):
        text = rendered(body["messages"], self.opening)
        return {"templated_text": text, "tokenize_response": self._tokens(text, opens=False)}

    def chat(self, body):
        presence = body.get("presence_penalty")
        settings = {
            "max_new_tokens": body.get("max_tokens"),
            "temperature": body.get("temperature") or None,
            "repetition_penalty": None if presence is None else presence + 2,
            "top_n_tokens": body.get("top_logprobs"),
            "grammar": body.get("response_format"),
        }
        prompt = rendered(body["messages"], self.opening)
        return self._refusal(settings) or _chat_reply(*self._write(prompt, settings))

    def complete(self, body):
        """It takes no constraint, and gives no figures."""
        written, _ = self._write(BOS + body["prompt"], {"max_new_tokens": body.get("max_tokens")})
        return {"choices": [{"text": text_of(written), "logprobs": None, "finish_reason": "stop"}]}

    def generate(self, body):
        def entry(token, logprob):
            id = VOCABULARY.index(token)
            return {"id": id, "text": token, "logprob": logprob, "special": token in (BOS, EOS)}

        settings = body.get("parameters", {})
        if refusal := self._refusal(settings):
            return refusal
        written, lists = self._write(BOS + body["inputs"], settings)
        details = {
            "finish_reason": "eos_token" if is_finished(written) else "length",
            "tokens": [entry(each.token, each.logprob) for each in written],
        }
        if lists:
            details["top_tokens"] = [[entry(*each) for each in listed] for listed in lists]
        before = body["inputs"] if settings.get("return_full_text") else ""
        reply = {"generated_text": before + text_of(written)}
        return reply | {"details": details} if settings.get("details") else reply

    def _refusal(self, settings):
        grammar = settings.get("grammar")
        if grammar and "value" not in grammar:
            return Reply(422, b"Failed to deserialize the JSON body: missing field `value`")
        if grammar and grammar["type"] == "json" and "properties" not in grammar["value"]:
            words = "grammar is not valid: Grammar must have a 'properties' field"
        elif (settings.get("top_n_tokens") or 0) > 5:
            words = "`top_n_tokens` must be >= 0 and <= 5"
        elif settings.get("temperature") == 0:
            words = "`temperature` must be strictly positive"
        else:
            return None
        return Reply(422, {"error": f"Input validation error: {words}", "error_type": "validation"})

    def _write(self, prompt, settings):
        written = (Model(self.adapter) if settings.get("adapter_id") else self.model).write(
            prompt,
            settings.get("max_new_tokens") or 1024,
            penalised=[VOCABULARY[each] for each in tokenize(prompt)],
            masked=bool(settings.get("grammar")),
            penalty=settings.get("repetition_penalty") or 1,
            temperature=settings.get("temperature") or 1,
        )
        count = settings.get("top_n_tokens")
        lists = [each.top(count) for each in written if count]
        return written, [[one for one in listed if one[1] > -math.inf] for listed in lists]

    def _tokens(self, text, opens):
        tokens = [{"id": each, "text": VOCABULARY[each]} for each in tokenize(text)]
        return [{"id": VOCABULARY.index(BOS), "text": ""}, *tokens] if opens else tokens


class _Http(ThreadingHTTPServer):
    request_queue_size = 128
    mock: MockServer


class _Handler(BaseHTTPRequestHandler):
    disable_nagle_algorithm = True

    def do_GET(self):
        mock = self.server.mock
        content = self.rfile.read(int(self.headers.get("content-length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        answer = mock.answer(Got(self.path, headers, json.loads(content or "{}")))
        with suppress(ConnectionError):
            if answer == HANG:
                mock.waiting.set()
                if select.select([self.connection], [], [], 10)[0]:
                    mock.hung_up.set()
            elif answer == CUT:
                self._send(Reply(200, b'{"choices": [{"mess'), missing=100)
            elif answer == DROP:
                self.connection.shutdown(socket.SHUT_RDWR)
            else:
                self._send(answer)

    do_POST = do_CONNECT = do_GET

    def _send(self, reply, missing=0):
        content = reply.body
        if not isinstance(content, bytes):
            content = json.dumps(content, allow_nan=False).encode()
        self.send_response(reply.status)
        self.send_header("Content-Length", str(len(content) + missing))
        for name, value in (reply.headers or {}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


@pytest.fixture
def serve(monkeypatch):
    """Starts mock servers. They are forgotten after the test, since ports are used again."""
    started = []

    def start(face=MockServer, **habits):
        started.append(face(**habits))
        return started[-1]

    monkeypatch.delenv(KEY_VARIABLE, raising=False)
    monkeypatch.setattr(http, "PAUSES", (0.001, 0.002, 0.003))
    yield start
    for each in started:
        each.close()
    http.use_keys({})
    for memory in (detection._servers, asking._most_listed, by_ids._ids):
        memory.clear()


def parcel(server, prompt=PROMPT, **options):
    return inspector.run(prompt, **{"schema": SCHEMA, "endpoint": server.address} | options)


def pasted(server, body, route="/generate"):
    case = inspector.read_request(f"curl {server.address}{route} -d '{json.dumps(body)}'").case
    return inspector.run(case, endpoint=server.address)


def check_the_parcel(trace, sight):
    """Its finding, and at every step figures that are the truth, or bounds that hold it."""
    assert (trace.text, trace.server.sight) == (HEAD + "275}", sight)
    assert [(f.severity, f.step, f.wanted, f.got) for f in trace.serious_findings] == [
        ("harmful", POINT, 2.75, 275)
    ]
    assert not trace.server.disagreements
    for index, step in enumerate(trace.steps):
        output = trace.text[: trace.offsets[index]]
        row = PARCEL.get(output, {EOS: 1.0})
        mass = sum(share for token, share in row.items() if is_allowed(output, token))
        assert step.allowed_bounds.low - 1e-5 < mass < step.allowed_bounds.high + 1e-5
        assert step.allowed_bounds.is_exact == (sight == "exact")
        listed = {trace.pieces[each.token].decode(): each for each in step.candidates}
        for token, share in row.items():
            q = share / mass if is_allowed(output, token) else 0
            assert listed[token].score == pytest.approx(share, abs=1e-5)
            assert listed[token].allowed == is_allowed(output, token)
            assert listed[token].constrained == pytest.approx((q, q), abs=1e-4)
