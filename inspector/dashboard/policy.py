"""What a visitor may ask for. Alone on a machine, anything; in a room, what leaves room for all."""

import dataclasses
from dataclasses import dataclass
from typing import Any

from inspector.api.jobs import Job
from inspector.core.errors import InspectorError
from inspector.models.remote.server import NO_PENALTY
from inspector.records.case import Case
from inspector.records.pasted import SETTING_GROUPS, Body
from inspector.records.settings import DEFAULT_MODEL, MODELS, VISION_MODEL

_NAMING = ("properties", "patternProperties", "$defs", "definitions")
_NESTING = ("properties", "patternProperties", "items", "prefixItems")
_SET_BY_FIXES = NO_PENALTY | {"temperature": 0}


@dataclass(frozen=True)
class Policy:
    code: str | None = None  # set on a shared server
    models: tuple[str, ...] = ()  # on a shared server, the only ones
    endpoint: str | None = None  # from the command; on a shared server, the only place to run
    tokens: int = 16_384
    prompt_characters: int = 2_000_000
    context_characters: int = 8_000_000  # of a trace that a server is to go on from
    constraint_characters: int = 1_000_000
    schema_text_characters: int = 4_000_000  # as typed, with comments and code
    schema_levels: int = 100
    images: int = 16
    beams: int = 16
    samples: int = 200
    suite_rows: int = 100_000
    upload_megabytes: int = 100
    stored_runs: int = 10_000
    waiting_jobs: int = 32

    @classmethod
    def for_a_room(cls, code: str, models: tuple[str, ...], endpoint: str | None = None) -> Policy:
        return cls(
            code,
            models or (DEFAULT_MODEL,),
            endpoint,
            tokens=1024,
            prompt_characters=8_000,
            context_characters=50_000,
            constraint_characters=20_000,
            schema_text_characters=80_000,
            schema_levels=24,
            images=2,
            beams=4,
            samples=30,
            suite_rows=200,
            upload_megabytes=15,
            stored_runs=300,
            waiting_jobs=6,
        )

    @property
    def shared(self) -> bool:
        return self.code is not None

    @property
    def runs_locally(self) -> bool:
        return not (self.shared and self.endpoint)

    @property
    def local_models(self) -> tuple[str, ...]:
        return () if self.endpoint else self.models

    def check(self, case: Case) -> None:
        if self.shared:
            self._check_place(case)
        if self.shared and case.model not in self.models:
            served = ", ".join(self.models)
            raise InspectorError(f"This server runs only {served}, and not {case.model}.")
        if self.shared and (case.device, case.precision) != ("auto", "float32"):
            raise InspectorError("This server keeps one copy of each model: use auto and float32.")
        prompt = len(case.prefill) + sum(len(message.content) for message in case.messages)
        self.check_count("prompt_characters", prompt)
        self.check_count(
            "constraint_characters", len(case.constraint.text) if case.constraint else 0
        )
        self.check_count("schema_text_characters", len(case.schema_source or ""))
        self.check_count("tokens", case.max_tokens)
        self.check_count("images", len(case.images))
        self.check_count("beams", case.beams)
        self.check_count("schema_levels", _levels(case.schema))

    def _check_place(self, case: Case) -> None:
        if case.endpoint != self.endpoint:
            place, other = self.endpoint or "its own models", case.endpoint or "a local model"
            raise InspectorError(f"This room runs only on {place}, and not on {other}.")
        if not case.endpoint:
            return
        # Each could name another model, route or length, or a link for the server to fetch.
        if case.request or case.requested_model:
            raise InspectorError("This room sends no request as it was pasted. Run its case.")
        if not _is_from_a_fix(case.extra_body or {}):
            raise InspectorError(
                "In this room, more request keys may only turn off a penalty or set the "
                "temperature to 0."
            )

    def refusal(self, case: Case) -> str:
        """Why this server would not run a case. Empty if it would."""
        try:
            self.check(case)
        except InspectorError as error:
            return str(error)
        return ""

    def fitted(self, case: Case) -> Case:
        """In a room, a case made elsewhere runs on the host's model, and on the host's endpoint."""
        if not self.shared:
            return case
        model = case.model if case.model in self.models else self.models[0]
        case = dataclasses.replace(
            case,
            model=model,
            device="auto",
            precision="float32",
            endpoint=self.endpoint,
            endpoint_offered=False,
            extra_body=case.extra_body if _is_from_a_fix(case.extra_body or {}) else None,
            request=None,
        )
        return dataclasses.replace(case, requested_model=None) if self.endpoint else case

    def models_for(self, case: Case) -> list[str]:
        """The local models to compare a case's own with."""
        usual = [name for name in MODELS if (name == VISION_MODEL) == bool(case.images)]
        return list(dict.fromkeys([case.model, *(self.local_models or usual)]))

    def check_count(self, limit: str, count: int) -> None:
        if count > (most := getattr(self, limit)):
            what = limit.replace("_", " ")
            raise InspectorError(
                f"This server's limit is {most:,} {what}, and this needs {count:,}."
            )

    def check_job(self, job: Job[Any]) -> None:
        for each in job.given():
            if isinstance(each, Case):
                self.check(each)
            elif isinstance(each, str):
                self.check_count("prompt_characters", len(each))
            else:  # an uploaded trace may hold anything
                self.check(each.case)
                self.check_count("tokens", len(each.steps))
                self.check_count("prompt_characters", len(each.prompt_tokens))
                if each.case.endpoint:
                    context = len(each.rendered_prompt) + len(each.text)
                    self.check_count("context_characters", context)
            if not isinstance(each, str):
                _check_chosen(each if isinstance(each, Case) else each.case)


def _check_chosen(case: Case) -> None:
    """The host would refuse it too, but later, and in words for the API."""
    if case.endpoint_offered:
        raise InspectorError(
            f"This needs {case.endpoint}, and nothing is sent there unless you connect. "
            "Press “Connect to it”."
        )


def _is_from_a_fix(settings: Body) -> bool:
    def is_neutral(key: str, value: Any) -> bool:
        if key in SETTING_GROUPS and isinstance(value, dict):
            return _is_from_a_fix(value)
        return key in _SET_BY_FIXES and value == _SET_BY_FIXES[key]

    return all(is_neutral(key, value) for key, value in settings.items())


def _levels(rule: Any) -> int:
    """How deep objects and lists nest in the values that a schema describes, without references."""
    if isinstance(rule, list):
        return max(map(_levels, rule), default=0)
    if not isinstance(rule, dict):
        return 0
    depths = [0]
    for keyword, inner in rule.items():
        names_rules = keyword in _NAMING and isinstance(inner, dict)
        depth = _levels(list(inner.values()) if names_rules else inner)
        depths.append(depth + 1 if keyword in _NESTING else depth)
    return max(depths)
