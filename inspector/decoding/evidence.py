def with_evidence(trace, *a):
    return trace
    yield
