"""Engines: what each engine makes of one constraint."""

import streamlit as st

from inspector.api import jobs
from inspector.constraints.doubts import doubts_about
from inspector.core.errors import InspectorError
from inspector.core.text import one_line, percent
from inspector.dashboard.ui.belonging import case_of_job, case_of_run, stale_mark
from inspector.dashboard.ui.browser import token_strip
from inspector.dashboard.ui.comparing import engines_table
from inspector.dashboard.ui.parts import answer_to, notice, refusals, result_of, show
from inspector.dashboard.ui.visit import current
from inspector.diagnosis.variants import across_engines, on_one_seed
from inspector.views.tables import acceptance_table, disagreement_table

visit = current()
st.subheader("Engines", anchor=False)
st.caption(
    "Each engine reads a constraint in its own way. These are their real masks, faults and all."
)
runs_locally = visit.policy.runs_locally

with st.container():
    if not runs_locally:
        notice(
            "This page compares local engines, and this room has no local model: it runs on "
            f"{visit.policy.endpoint}. You can still replay an output there."
        )
    elif address := visit.draft["endpoint"]:
        notice(
            f"This page compares local engines, on {visit.draft['model']}. A server has its own "
            f"engine, so only Replay goes to {address}."
        )
    if runs_locally and st.button("Run the case on every engine", type="primary"):
        with refusals():
            case = visit.case(endpoint=None)
            if case.constraint is None:
                raise InspectorError("The case has no constraint. Choose one in the editor.")
            visit.start(jobs.RunMany(on_one_seed(across_engines(case))), "engines", case)
    ticket = visit.ticket("engines")
    case_of_job(ticket, "engines", always_local=True)
    if results := result_of(ticket):
        engines_table(results)

st.markdown("##### Would they allow this output?")
text = visit.widget(
    st.text_area,
    "pasted_output",
    "An output that you expect, or got in production",
    height=80,
    placeholder='{"weight_kg": 2.75}',
)
with st.container(horizontal=True):
    hint = "Needs only the tokenizer, so any size of model will do"
    checking = runs_locally and st.button("Check it", help=hint)
    hint = "A full trace of this very text"
    replaying = st.button("Replay it through the model", help=hint, key="replay")
with st.container(), refusals():
    if (checking or replaying) and not text:
        raise InspectorError("Paste an output first.")
    if checking:
        case = visit.case(endpoint=None)
        visit.start(jobs.CheckText(case, text), "check", case)
        visit.remember(checked_output=text)
    if replaying:
        case = visit.case()
        visit.open(visit.start(jobs.Replay(case, text), case=case).id)
with st.container():
    ticket = visit.ticket("check")
    if ticket and text != (checked := visit.draft["checked_output"]):
        stale_mark(
            "text",
            (),
            f"You have edited the text. What follows is about “{one_line(checked, 80)}”.",
            "Put that text back",
            lambda: visit.change("putting the text back", pasted_output=checked),
        )
    case_of_job(ticket, "check", always_local=True)
    if ticket and ticket.case and (check := result_of(ticket)):
        problems = "".join(f" {each.path}: {each.message}." for each in check.validation.problems)
        validity = {True: "valid.", False: "invalid.", None: "unknown."}[check.validation.valid]
        notice(
            f"The validator says: {validity}{problems}",
            "clean" if check.validation.valid else "harmful",
        )
        for doubt in doubts_about(ticket.case.constraint):
            show("faint", doubt)
        rows = [
            [
                row.engine,
                row.result,
                row.blocked_token and f"“{row.blocked_token}”, step {row.step}",
                row.after,
            ]
            for row in acceptance_table(check).itertuples()
        ]
        show("table", ["Engine", "Says", "First token blocked", "After"], rows)

st.markdown("##### Where do they disagree?")
trace = visit.trace(visit.draft["run"])
if not runs_locally:
    notice("That needs a local model.")
elif trace is None or trace.case.constraint is None:
    notice("Open a run that has a constraint on Inspect first.")
elif trace.case.endpoint:
    notice("The run on Inspect was made on a server, whose tokens the local engines do not know.")
else:
    st.caption("Click a step of the run that Inspect shows, to ask every engine about it.")
    case_of_run(trace, "disagreement")
    run_id = trace.id
    step = visit.draft.get("engines_step", {}).get(run_id)
    token_strip(
        trace,
        "engine-strip",
        -1 if step is None else step,
        lambda chosen: visit.remember(engines_step={run_id: chosen}),
    )
    asked = f"engines-{trace.id}-{step}"
    if step is not None and (says := answer_to(asked, jobs.AskEngines(trace, step))):
        for name, why in says.items():
            if isinstance(why, str):
                show("faint", f"{name} {why}.")
        table = disagreement_table(trace, step, says)
        if table.empty:
            notice(f"At step {step}, the engines that get here agree on every likely token.")
        else:
            shown = table.assign(score=table["score"].map(percent))
            st.dataframe(shown.rename(columns={"score": "before mask"}), hide_index=True)
