"""The Python API: typed jobs, and the public Trace and SuiteResult."""
