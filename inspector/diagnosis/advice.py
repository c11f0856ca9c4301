"""Sentences to add to a prompt, so that the model wants what the constraint allows."""

from collections.abc import Iterator

from inspector.core.files import to_json
from inspector.core.json_paths import JsonPath, parse_path
from inspector.diagnosis.prompt_text import tells
from inspector.diagnosis.reading import Reading
from inspector.records.finding import Finding, Kind

TYPES = {
    "integer": "a whole number, rounded if need be",
    "number": "a plain number, with no unit or quotes",
    "boolean": "true or false",
    "string": "one string",
    "array": "a list",
    "object": "an object",
}
BOUNDS = {
    "maxLength": "at most {} characters long",
    "minLength": "at least {} characters long",
    "maxItems": "a list of at most {} items",
    "minItems": "a list of at least {} items",
    "minimum": "at least {}",
    "maximum": "at most {}",
    "multipleOf": "a multiple of {}",
    "pattern": "text that matches {}",
}
FORMATS = {
    "date": "YYYY-MM-DD",
    "time": "HH:MM:SS with its offset, as in 14:30:00+02:00",
    "date-time": "YYYY-MM-DDTHH:MM:SS, followed by the offset as given or by Z",
    "duration": "an ISO 8601 duration, as in PT1H30M",
    "email": "an email address, exactly as given",
    "uri": "a full URL, with its scheme",
    "uuid": "a UUID, with its hyphens",
}
Addition = tuple[str, str]  # a title, and the sentence


def additions(reading: Reading, finding: Finding) -> Iterator[Addition]:
    case = reading.trace.case
    if case.schema is None:
        if case.choices and case.constraint and not tells(case, [*case.choices]):
            yield "List the labels in the prompt", case.constraint.instruction
        yield "Ask for the answer only", "Reply with the answer only, and no other words."
    elif finding.kind is Kind.PREAMBLE:
        yield "Ask for JSON only", "Reply with JSON only, and no other text."
    elif finding.kind in (Kind.RUNAWAY, Kind.TRUNCATED):
        yield "Ask for a short answer", "Keep it short, and do not repeat yourself."
    elif finding.kind is Kind.CUT_SHORT and finding.keyword is None:
        yield "Ask for other quotes", "Inside a string, write ' in place of \"."
    else:
        yield from _about_the_field(reading, finding, parse_path(finding.field))


def _about_the_field(reading: Reading, finding: Finding, path: JsonPath) -> Iterator[Addition]:
    case, lookup, keyword = reading.trace.case, reading.lookup, finding.keyword or ""
    name = reading.field(path).key if path else "The answer"
    settings, options = lookup.settings(path, keyword), lookup.options(path)
    if keyword in ("properties", "required") and finding.kind is not Kind.GUESS and path:
        keys = ", ".join(lookup.keys_beside(path))
        yield "State the keys", f"Use exactly these keys, in this order: {keys}."
        return
    listing = f"{name} must be one of {', '.join(map(to_json, options))}."
    unseen = [text for text in lookup.settings(path, "description") if not tells(case, [text])]
    if unseen:
        described = f"{name}: {str(unseen[0]).rstrip('.')}."
        yield (
            "Put the description in the prompt",
            f"{listing} {described}" if options else described,
        )
    if options:
        if not tells(case, options):
            yield "List the labels in the prompt", listing
    elif formats := [FORMATS[each] for each in lookup.settings(path, "format") if each in FORMATS]:
        yield "Spell out the format", f"Write {name} as {formats[0]}."
    elif keyword == "type" and settings and str(settings[0]) in TYPES:
        yield "State the type", f"{name} must be {TYPES[settings[0]]}."
    elif keyword in BOUNDS and settings:
        yield f"State the {keyword}", f"{name} must be {BOUNDS[keyword].format(settings[0])}."
