"""A suite's result, shown."""
