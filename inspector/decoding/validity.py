"""Whether an output is valid: by its constraint, and then by the Pydantic class behind that."""

import dataclasses
from typing import Any

from pydantic import TypeAdapter, ValidationError

from inspector.constraints import validation
from inspector.constraints.validation import Problem, Validation, from_pydantic
from inspector.core.tasks import Task
from inspector.core.text import one_line
from inspector.engines import sandbox
from inspector.readers.live_classes import live_class
from inspector.readers.python.reader import validate_by_source
from inspector.records.case import Case


def validate(case: Case, text: str) -> Task[Validation]:
    if case.constraint is None:
        return Validation()
    try:
        by_constraint = yield from sandbox.call(validation.validate, case.constraint, text)
        if not by_constraint.valid:
            return by_constraint
        return (yield from _by_class(case, text))
    except (sandbox.Refused, sandbox.LimitReached) as error:
        return _gave_up(str(error))


def _by_class(case: Case, text: str) -> Task[Validation]:
    if adapter := live_class(case):
        return _by_live_class(adapter, text)
    absent = f"The class {case.schema_class} is not at hand in this process"
    if case.schema_source is None:
        if case.schema_class is None:
            return Validation(True)
        return Validation(True, unchecked=(f"{absent}, so Pydantic did not check the output.",))
    arguments = (case.schema_source, case.schema_class, case.schema, text)
    result = yield from sandbox.call(validate_by_source, *arguments)
    if case.schema_digest and result.unchecked:
        unchecked = (f"{absent}, so its source was read like a paste.", *result.unchecked)
        return dataclasses.replace(result, unchecked=unchecked)
    return result


def _by_live_class(adapter: TypeAdapter[Any], text: str) -> Validation:
    try:
        adapter.validate_json(text)
    except ValidationError as error:
        return from_pydantic(error.errors(), text)
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # the user's validator may raise anything, or exit
        return _gave_up(one_line(f"the class raised {error!r}"))
    return Validation(True)


def _gave_up(why: str) -> Validation:
    return Validation(problems=(Problem("$", "validator", f"the validator gave up: {why}"),))
