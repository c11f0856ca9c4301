"""Applying a fix: a patch to what the editor holds now, which may have moved on since the run."""

import dataclasses

from inspector.core.errors import InspectorError
from inspector.dashboard.matching import is_later_state
from inspector.dashboard.ui import form
from inspector.dashboard.ui.visit import Visit
from inspector.diagnosis.diagnosed import Diagnosed
from inspector.diagnosis.fixes import Fix
from inspector.readers.fixing import fixes_of
from inspector.records.case import Case
from inspector.records.pasted import merged


def apply_fix(visit: Visit, fix: Fix, trace: Diagnosed, original: Case) -> None:
    """`fix` is of `trace`, which `original` gave. A refusal changes nothing."""
    change = f"the fix “{fix.title}”"
    try:
        edited = visit.case()
    except InspectorError as error:
        raise InspectorError(f"Mend the editor's case first, then apply the fix. {error}") from None
    is_tied_to_its_place = fix.target in ("engine", "request") or "extra_body" in fix.changes
    is_for_another_place = is_tied_to_its_place and edited.endpoint != original.endpoint
    if is_for_another_place or not is_later_state(original, edited):
        visit.edit(fix.apply(original), change)
        visit.say(
            f"The editor now holds this run's case, with {change}. Undo brings back the other "
            "case that it held."
        )
        return
    fixed = worded_for(edited, fix, trace).apply(edited)
    if edited.extra_body and fixed.extra_body:  # keys that were typed since the run stay
        fixed = fixed.replace(extra_body=merged(edited.extra_body, fixed.extra_body))
    if not (changes := form.differing(edited, fixed)):
        raise InspectorError(
            "This fix changes nothing in the editor: it is there already, or its field is gone."
        )
    said = f"Applied {change} to the editor."
    if "schema" in changes:
        if patched := form.patched_schema(visit.draft["schema"], edited, fixed):
            changes["schema"] = patched
        else:
            said += " It could not be made in the schema as typed, so that is now plain JSON."
    visit.change(change, **changes)
    visit.say(f"{said} Undo takes it back.")


def worded_for(edited: Case, fix: Fix, trace: Diagnosed) -> Fix:
    """A sentence for the prompt may list options or limits, which must be those of today."""
    if not fix.addition or edited.constraint == trace.case.constraint:
        return fix
    case = dataclasses.replace(trace.case, schema=edited.schema, choices=edited.choices)
    for again in fixes_of(dataclasses.replace(trace, case=case), fix.finding):
        if again.title == fix.title:
            return dataclasses.replace(fix, addition=again.addition)
    raise InspectorError("This fix does not suit the editor's constraint. Run the case again.")
