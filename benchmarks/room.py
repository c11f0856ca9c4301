"""Thirty visitors press Run at once, on loopback: python -m benchmarks.room

Thirty browsers would need more processor than the server, so each visitor speaks Streamlit's own
protocol, and reruns what a browser would.
"""

import json
import re
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median

import requests
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.sync.client import connect

from benchmarks import inputs
from benchmarks.measuring import machine, peak_memory, print_ratio, timed
from benchmarks.recipe import Recipe
from inspector.dashboard.run_store import RunStore
from inspector.records.settings import DEFAULT_MODEL
from tests.browser.driving import serving

VISITORS = 30


class Visitor:
    def __init__(self, server):
        session = requests.Session()
        session.trust_env = False
        session.get(server.url).raise_for_status()
        cookies = "; ".join(f"{name}={value}" for name, value in session.cookies.items())
        address = server.at("_stcore/stream").replace("http", "ws")
        self.socket = connect(
            address, additional_headers={"Cookie": cookies}, max_size=None, proxy=None, legacy=True
        )
        self.widgets, self.query, self.polling, self.has_verdict = {}, "", None, False
        self.rerun()

    def rerun(self, fragment="", **values):
        """Send what the browser sends, and read until the script is done."""
        state = (message := BackMsg()).rerun_script
        state.query_string, state.fragment_id = self.query, fragment
        for key, value in values.items():
            kind = "trigger_value" if value is True else "string_value"
            state.widget_states.widgets.add(id=self.widgets[key][0], **{kind: value})
        self.socket.send(message.SerializeToString())
        while True:
            reply = ForwardMsg.FromString(self.socket.recv())
            kind = reply.WhichOneof("type")
            if kind == "page_info_changed":
                self.query = reply.page_info_changed.query_string
            elif kind == "auto_rerun":
                self.polling = reply.auto_rerun
            elif kind == "delta":
                self._read(reply.delta)
            elif (
                kind == "script_finished"
                and reply.script_finished != ForwardMsg.FINISHED_EARLY_FOR_RERUN
            ):
                return

    def _read(self, delta):
        element = delta.new_element
        if (name := element.WhichOneof("type")) in ("text_area", "button"):
            widget = getattr(element, name).id
            self.widgets[widget.split("-")[2]] = (widget, delta.fragment_id)
        self.has_verdict |= 'class="li-verdict' in element.html.body

    def type_in(self, case):
        self.rerun(
            self.widgets["prompt"][1], prompt=case["prompt"], schema=json.dumps(case["schema"])
        )

    def run(self):
        """Press Run, and wait for the verdict. Gives the run's id."""
        self.has_verdict = False
        self.rerun(self.widgets["run"][1], run=True)
        while not self.has_verdict:
            time.sleep(self.polling.interval)
            self.rerun(self.polling.fragment_id)
        return re.search(r"run=(\w+)", self.query)[1]


def main():
    cases = [inputs.extraction(300 + seed) for seed in range(VISITORS)]
    recipe = Recipe(DEFAULT_MODEL)
    enforce = recipe.compile(cases[0])
    recipe.run(cases[:1], enforce)
    baseline, expected = timed(lambda: [recipe.run([case], enforce)[0] for case in cases])
    with tempfile.TemporaryDirectory() as home, serving(home, "--code", "BENCH-MARK") as server:
        onlooker, *visitors = (Visitor(server) for _ in range(VISITORS + 1))
        onlooker.run()  # the model is loaded before the class begins
        for visitor, case in zip(visitors, cases, strict=True):
            visitor.type_in(case)
        waits, done = [], threading.Event()

        def look_on():
            while not done.wait(0.5):
                waits.append(timed(onlooker.rerun)[0])

        with peak_memory(server.process.pid) as peak, ThreadPoolExecutor(VISITORS + 1) as pool:
            pool.submit(look_on)
            seconds, runs = timed(lambda: list(pool.map(Visitor.run, visitors)))
            done.set()
        traces = [RunStore(Path(home) / "runs.sqlite").get(run) for run in runs]
    right = sum(
        trace.case.prompt == case["prompt"]
        and [step.token for step in trace.steps] == [step[0] for step in steps]
        for trace, case, steps in zip(traces, cases, expected, strict=True)
    )
    print(machine())
    print(f"{right} of {VISITORS} got their own trace, with the recipe's tokens")
    print_ratio("the last verdict", seconds, baseline)
    print(f"another page meanwhile: median {median(waits):.2f} s, worst {max(waits):.2f} s")
    print(f"peak memory, all processes: {peak[0]:.2f} GB")


if __name__ == "__main__":
    main()
