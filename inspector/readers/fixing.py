"""A trace's fixes, in the form that its constraint was given in: JSON Schema or Pydantic source."""

from collections.abc import Sequence
from typing import Any

from inspector.constraints.edits import Edit
from inspector.diagnosis.diagnosed import Diagnosed
from inspector.diagnosis.fixes import Fix, Written, edited_keys, fixes_for
from inspector.readers.python import reader
from inspector.records.case import Case
from inspector.records.finding import Finding


def fixes_of(trace: Diagnosed, finding: Finding | None = None) -> list[Fix]:
    """Changes to the case that may cure one finding, or any that is not cosmetic."""
    findings = [finding] if finding else trace.serious_findings
    return fixes_for(trace.reading, findings, _in_source_if_possible)


def _in_source_if_possible(case: Case, edits: Sequence[Edit], written: Written) -> dict[str, Any]:
    source, name = case.schema_source, case.schema_class
    fits = source and reader.source_fits(source, name, case.schema)
    if fits and (patched := reader.patched_source(source or "", name, edits, written)):
        return reader.schema_keys(patched, name, like=case)
    return edited_keys(case, edits, written)
