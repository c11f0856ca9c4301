"""Applying a fix: a patch to what the editor holds now, which may have moved on since the run."""

from inspector.core.errors import InspectorError
from inspector.dashboard.matching import is_later_state
from inspector.dashboard.ui import form
from inspector.dashboard.ui.visit import Visit
from inspector.diagnosis.fixes import Fix
from inspector.records.case import Case


def apply_fix(visit: Visit, fix: Fix, original: Case) -> None:
    """Raises InspectorError, and changes nothing, if the editor's case cannot take it."""
    change = f"the fix “{fix.title}”"
    try:
        edited = visit.case()
    except InspectorError as error:
        raise InspectorError(f"Mend the editor's case first, then apply the fix. {error}") from None
    if not is_later_state(original, edited):
        visit.edit(fix.apply(original), change)
        visit.say(
            f"The editor now holds this run's case, with {change}. Undo brings back the other "
            "case that it held."
        )
        return
    fixed = fix.apply(edited)
    if not (changes := form.patched(visit.draft, edited, fixed)):
        raise InspectorError(
            "This fix changes nothing in the editor: it is there already, or its field is gone."
        )
    visit.change(change, **changes)
    said = f"Applied {change} to the editor."
    if edited.schema_source and not fixed.schema_source:
        said += " It could not be written in the class, so the schema is now JSON."
    visit.say(f"{said} Undo takes it back.")
