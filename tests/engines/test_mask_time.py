from types import SimpleNamespace

from inspector.engines import worker


def test_a_mask_that_is_asked_for_again_keeps_its_first_time(monkeypatch):
    prefixes = worker.Prefixes(SimpleNamespace(mask=lambda: b"\1"), 0.0)
    clock = iter([0, 5, 10, 11])
    monkeypatch.setattr(worker, "_prefixes", lambda digest, rules: prefixes)
    monkeypatch.setattr(worker, "time", SimpleNamespace(perf_counter=clock.__next__))
    monkeypatch.setattr(worker, "_begin", lambda: None)
    assert [worker.mask("", None, ()) for _ in range(2)] == [(b"\1", 5)] * 2
