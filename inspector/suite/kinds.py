"""Each kind of finding, as what happened to a row."""

from inspector.diagnosis.finding import Finding

KINDS = {
    "runaway": "the output ran away",
    "key-order": "the order of the keys was forced",
    "cut-short": "a value was cut short",
    "choice-trap": "the first tokens led to a less likely option",
    "value-blocked": "a value was blocked",
    "forced-on": "the model was made to write on",
    "key-blocked": "a key was blocked",
    "engine-gap": "the engine fell short of the constraint",
    "invalid-output": "the output broke the constraint",
    "truncated": "the output was cut off",
    "preamble": "text before the answer was blocked",
    "token-split": "a word was spelled in unusual tokens",
    "layout": "whitespace was changed",
    "guess": "a value looks guessed",
}


def what_happened(finding: Finding) -> str:
    if finding.kind == "value-blocked" and finding.keyword:
        if finding.keyword == "type" and isinstance(finding.wanted, float):
            return "a decimal was blocked"
        return f"a value was blocked by {finding.keyword}"
    if finding.kind in ("cut-short", "invalid-output") and finding.keyword:
        return f"{KINDS[finding.kind]} ({finding.keyword})"
    return KINDS.get(finding.kind, finding.kind)
