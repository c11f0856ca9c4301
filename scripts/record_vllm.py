"""Record a real vLLM's replies for the tests, and hold its traces to local ones.

python -m scripts.record_vllm URL

It must serve HuggingFaceTB/SmolLM2-135M-Instruct with --dtype float32.
"""

import copy
import gzip
import json
import sys
from collections.abc import Callable
from typing import Any
from unittest.mock import patch

import inspector
from inspector.core.tasks import Task
from inspector.models.remote import http
from inspector.records.trace import server_id
from tests.vllm_exchanges import RECORDING, key_of, largest_difference, starter_cases, work


def record(endpoint: str) -> None:
    replies: dict[str, Any] = {}

    def recording(send: Callable[..., Task[Any]]) -> Callable[..., Task[Any]]:
        def exchange(address: str, path: str, *body: Any) -> Task[Any]:
            key = key_of(path, body[0] if body else None)
            try:
                reply = yield from send(address, path, *body)
            except http.Rejected as error:
                replies[key] = {"rejected": ["Refused.", error.status, error.words]}
                raise
            # A request that is sent again gets its first reply, as it will in the tests.
            return copy.deepcopy(replies.setdefault(key, reply))

        return exchange

    with patch.multiple(http, get=recording(http.get), post=recording(http.post)):
        work(endpoint)
    RECORDING.write_bytes(gzip.compress(json.dumps(replies).encode(), mtime=0))
    print(f"Recorded {len(replies)} exchanges.")


def compare(endpoint: str) -> None:
    for name, case in starter_cases().items():
        remote = inspector.run(case, endpoint=endpoint)
        if remote.server and remote.server.refusal:
            print(f"{name}: refused")
            continue
        local = inspector.run(case, server="vllm")
        if list(map(server_id, remote.tokens)) != local.tokens:
            print(f"{name}: OTHER TOKENS: {remote.text!r}, and locally {local.text!r}")
            continue
        titles = [[each.title for each in trace.serious_findings] for trace in (remote, local)]
        findings = "the same findings" if titles[0] == titles[1] else f"OTHER FINDINGS: {titles}"
        print(
            f"{name}: the same tokens, within {largest_difference(remote, local):.1e}; {findings}"
        )


if __name__ == "__main__":
    record(sys.argv[1])
    compare(sys.argv[1])
