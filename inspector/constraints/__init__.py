"""Schemas, regexes and grammars: checking one, and validating an output with no engine."""
