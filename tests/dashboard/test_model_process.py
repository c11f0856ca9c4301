"""What crosses between the queue and the model's process."""

import pickle
from unittest.mock import Mock

import pytest
from huggingface_hub.errors import LocalEntryNotFoundError

from inspector.api import jobs
from inspector.core.tasks import Stop
from inspector.dashboard.messages import Begin
from inspector.dashboard.model_process import Reporter
from inspector.engines.choosing import EngineFailed, NoEngine
from inspector.engines.sandbox import Death, LimitReached, Refused
from inspector.engines.worker import Failure
from inspector.records.trace import Attempt
from tests.scripted import object_of, scripted

TRACE = scripted("2.75 kg", '{"kg": 2', ("75", ".", "75}"), "}", schema=object_of(kg="integer"))
CASE = TRACE.case


@pytest.mark.parametrize(
    "job",
    [
        jobs.Run(CASE),
        jobs.Replay(CASE, "{}"),
        jobs.Branch(TRACE, 1, ".", True),
        jobs.Sample({"one": CASE}),
        jobs.TryFixes(TRACE, TRACE.fixes()),
        jobs.LookUp(TRACE, 1, "."),
        jobs.AskEngines(TRACE, 1),
        jobs.CheckText(CASE, "{}"),
        jobs.WarmUp("owner/model", for_good=True),
    ],
    ids=lambda job: type(job).__name__,
)
def test_a_job_arrives_whole(job):
    assert pickle.loads(pickle.dumps(Begin("id", job, {}))).job == job


@pytest.mark.parametrize(
    "error",
    [
        NoEngine([Attempt("outlines", "refused", reason="refused it")], others_exist=True),
        EngineFailed("xgrammar", "crashed"),
        Refused(Failure("no such token", tokenizer_gap=True)),
        LimitReached(Death.TIME),
    ],
    ids=lambda error: type(error).__name__,
)
def test_an_error_arrives_whole(error):
    arrived = pickle.loads(pickle.dumps(error))
    assert (type(arrived), str(arrived), vars(arrived)) == (type(error), str(error), vars(error))


@pytest.mark.parametrize(
    "job", [jobs.Run, lambda case: jobs.RunMany({"one": case})], ids=["one", "many"]
)
def test_stop_ends_a_download(job, monkeypatch):
    stopping = set()

    def snapshot_download(name, local_files_only=False, tqdm_class=None, **options):
        if local_files_only:
            raise LocalEntryNotFoundError("not cached")
        bar = tqdm_class(desc="Reconstructing", total=10**9, unit="B")
        stopping.add("id")
        try:
            bar.display()
        finally:
            bar.disable = True  # or it reports again as it is freed

    monkeypatch.setattr("huggingface_hub.snapshot_download", snapshot_download)
    with pytest.raises(Stop):
        jobs.perform(job(CASE.replace(model="owner/absent")), Reporter(Mock(), "id", stopping))
