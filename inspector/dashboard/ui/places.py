"""The editor's case in another place: on the local model, or on a model of a chosen server."""

from collections.abc import Mapping
from typing import Any

import streamlit as st

from inspector.dashboard.servers import Chosen
from inspector.dashboard.ui.parts import literal
from inspector.dashboard.ui.visit import Visit
from inspector.records.case import Case

Place = dict[str, Any]  # the editor's fields that put a case there


def place_menu(visit: Visit, label: str) -> Place | None:
    """The place that was just picked. There is no menu without another place."""
    places: list[Place] = []
    if visit.draft["endpoint"] and visit.policy.runs_locally:
        places.append({"endpoint": None})
    here = (visit.draft["endpoint"], visit.draft["server_model"])
    for server in reversed(visit.servers.values()):
        models = [model for model in server.models if (server.address, model) != here]
        # More request keys were written for the editor's own server.
        cleared = {} if server == visit.server else {"extra_body": ""}
        places += [visit.fields_on(server, model) | cleared for model in models]
    named = {place_name(visit, place): place for place in places}
    if not named:
        return None
    hint = "The local model, or a model on a server that you have connected to"
    picked = st.menu_button(label, list(named), format_func=literal, help=hint)
    return named[picked] if picked else None


def place_name(visit: Visit, place: Place) -> str:
    fields = {**visit.draft, **place}
    if not fields["endpoint"]:
        return f"{fields['model'].rpartition('/')[2]}, local"
    return f"{fields['server_model']} on {fields['endpoint'].partition('://')[2]}"


def named_apart(one: Case, other: Case, servers: Mapping[str, Chosen]) -> dict[str, Case]:
    """Two cases, each under the briefest name that tells their places apart."""

    def names(case: Case) -> tuple[str, ...]:
        server = servers.get(case.endpoint or "")
        address = case.endpoint or "local"
        return server.title if server else address, address, case.short_model_name, case.model

    pairs = zip(names(one), names(other), strict=True)
    first, second = next((pair for pair in pairs if pair[0] != pair[1]), ("run 1", "run 2"))
    return {first: one, second: other}
