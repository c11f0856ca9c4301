"""The `logit-inspector` command."""
