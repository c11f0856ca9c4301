"""A suite as a tab's draft holds it: the editor's case, a table and some rules."""

import dataclasses
import hashlib
from typing import Any

from inspector.core import files
from inspector.core.errors import InspectorError
from inspector.dashboard.ui.visit import Visit
from inspector.suite.plan import digest
from inspector.suite.row_store import RowStore
from inspector.suite.suite import RULE_KEYS, SAMPLE, Suite, build_suite, load_suite

PASTED_CHARACTERS = 20_000  # a longer table is held as a file: the draft is saved at each keystroke


def typed_suite(visit: Visit) -> Suite:
    """Raises InspectorError if what is typed is no suite yet."""
    case = visit.case()
    data = typed_rules(visit) | {"inputs": table_bytes(visit)}
    return build_suite(case, data, None, list(visit.servers))


def typed_rules(visit: Visit) -> dict[str, Any]:
    with files.naming("Variants and rules"):
        rules = files.parse_data(visit.draft["pasted_suite_rules"]) or {}
        if not isinstance(rules, dict) or rules.keys() - set(RULE_KEYS):
            raise InspectorError(f"The keys here are {', '.join(RULE_KEYS)}.")
    return rules


def table_bytes(visit: Visit) -> bytes:
    """As bytes, a table is never taken for a file's name."""
    if not (table := visit.draft["suite_table"]):
        return visit.draft["pasted_suite_inputs"].encode(errors="replace")
    if (data := RowStore().body(table["key"])) is None:
        raise InspectorError(f"{table['name']} is not stored any more. Upload it again.")
    return data


def typed_digest(visit: Visit) -> str:
    """A digest of the inputs and rules, without reading the table."""
    draft = visit.draft
    return digest(draft["suite_table"] or draft["pasted_suite_inputs"], draft["pasted_suite_rules"])


def held_table(visit: Visit, name: str, data: bytes) -> dict[str, str]:
    """Kept by its content, so that no other tab's upload, and no later one, takes its place."""
    key = digest(visit.owner, "upload", hashlib.sha256(data).hexdigest())
    RowStore().put(key, body=data)
    return {"name": name, "key": key}


def fill_in(visit: Visit, suite: Suite, name: str, **work: Any) -> None:
    """`work` is other values for the draft, such as the rules as they were typed."""
    if work.get("pasted_suite_rules") is None:
        data = suite.rules()
        work["pasted_suite_rules"] = files.to_yaml(data) if data else ""
    if len(suite.inputs.text) > PASTED_CHARACTERS:
        work["suite_table"] = held_table(visit, name, suite.inputs.text.encode())
    else:
        work |= {"suite_table": None, "pasted_suite_inputs": suite.inputs.text}
    visit.bring_in(suite.case, f"loading {name}", **work)


def load_sample(visit: Visit) -> None:
    sample = load_suite(SAMPLE)
    fitted = dataclasses.replace(sample, case=visit.policy.fitted(sample.case))
    fill_in(visit, fitted, "the sample", **visit.staying(sample.case))
