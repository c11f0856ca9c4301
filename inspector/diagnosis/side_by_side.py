"""Where no blocked token can be seen: the output beside the unconstrained one, field by field."""

import re
from collections.abc import Iterator
from typing import Any

from inspector.core.json_paths import JsonPath, format_path
from inspector.core.text import quote
from inspector.diagnosis.ladder import SHORT_WORDS, SURE, UNSEEN, Ladder
from inspector.diagnosis.override import blame_for
from inspector.diagnosis.reading import Reading
from inspector.diagnosis.scanner import read_value, scan
from inspector.diagnosis.values import Source, is_nothing, words
from inspector.records.finding import Finding, Kind

MAX_COMPARED = 200


def beside_the_unconstrained(reading: Reading) -> Iterator[Finding]:
    evidence = reading.trace.evidence
    if evidence is None or evidence.unconstrained is None:
        return
    free_text = Source(evidence.unconstrained)
    free = unconstrained_values(reading)
    complete = [path for path, lexeme in reading.values.items() if lexeme.complete]
    for path in complete[:MAX_COMPARED]:
        got, wanted = reading.written[path], free.get(path, UNSEEN)
        if wanted is not UNSEEN:
            if wanted != got or type(wanted) is not type(got):
                yield _differing(reading, path, got, wanted)
        elif not is_nothing(got) and not free_text.mentions(got, reading.field(path)):
            yield _differing(reading, path, got, UNSEEN)


def unconstrained_values(reading: Reading) -> dict[JsonPath, Any]:
    """By path. JSON may stand in prose or in a fence; a short answer is a value itself."""
    text = (reading.trace.evidence and reading.trace.evidence.unconstrained) or ""
    if not reading.structured:
        bare = text.strip().strip('"').rstrip(".")
        is_text = reading.trace.case.schema is None
        is_short = 0 < len(words(bare)) <= SHORT_WORDS
        return {(): bare if is_text else read_value(bare)} if is_short else {}
    if not (opening := re.search(re.escape(reading.lexemes[0].text), text)):
        return {}
    lexemes = scan(text, opening.start())
    return {each.path: each.value for each in lexemes if each.kind == "value" and each.complete}


def _differing(reading: Reading, path: JsonPath, got: Any, wanted: Any) -> Finding:
    weighed = Ladder(reading, path, got, wanted, SURE).weigh()
    story = f"It wrote {quote(got)}, which its answer without the constraint does not hold."
    details: dict[str, Any] = {}
    rule = None
    if wanted is not UNSEEN:
        rule = reading.lookup.broken_rule(path, wanted) if reading.trace.case.schema else None
        why = f", since {rule.keyword}: {quote(rule.setting)} rules that out" if rule else ""
        story = f"Without the constraint it wrote {quote(wanted)}, and with it {quote(got)}{why}."
        details = {"wanted": wanted, "got": got}
    keyword = rule.keyword if rule else ("choices" if reading.trace.case.choices else None)
    return Finding(
        Kind.VALUE_BLOCKED,
        weighed.severity,
        reading.step_at(reading.values[path].start),
        format_path(path),
        f"{story} {weighed.because}".strip(),
        blame_for(reading, path, weighed, keyword),
        keyword,
        supported=weighed.supported,
        unjudged=weighed.unjudged,
        **details,
    )
