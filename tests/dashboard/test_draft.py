import json

from hypothesis import given, settings
from hypothesis import strategies as st

from inspector.dashboard.draft import Draft

WORK = ("prompt", "schema")


def empty():
    return Draft({"prompt": "", "schema": "", "run": "first"}, WORK)


def test_typing_is_one_step_until_it_writes_over_much():
    draft = empty()
    for text in ("A", "A parcel", "A parcel weighs 2.75 kg", "B", "Box"):
        draft.type_in("prompt", "Prompt", text)
    draft.remember({"run": "second"})
    draft.undo()
    assert (draft["prompt"], draft["run"]) == ("A parcel weighs 2.75 kg", "second")
    draft.undo()
    assert (draft["prompt"], draft.past) == ("", [])


@settings(max_examples=100, derandomize=True)
@given(st.lists(st.sampled_from([*WORK, "undo", "redo", "reload"]), max_size=25))
def test_whatever_was_there_once_can_be_reached_again(actions):
    def work():
        return tuple(draft[name] for name in WORK)

    draft = empty()
    seen = {work()}
    for number, action in enumerate(actions):
        if action in WORK:
            draft.change("a change", {action: f"text {number}"})
        elif action == "reload":
            history, draft = json.dumps(draft.history()), Draft(dict(draft), WORK)
            draft.take_history(json.loads(history))
        else:
            getattr(draft, action)()
        seen.add(work())
    while draft.undone:
        draft.redo()
    reached = {work()}
    while draft.past:
        draft.undo()
        reached.add(work())
    assert reached == seen
