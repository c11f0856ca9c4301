"""Where the editor's case runs: connecting to a server, and the offer of an address from a file.

The boxes for the address and the key are no part of the draft, which goes to disk.
"""

import os

import streamlit as st

from inspector.core.addresses import KEY_VARIABLE
from inspector.core.errors import InspectorError
from inspector.dashboard.servers import Chosen
from inspector.dashboard.services import services
from inspector.dashboard.ui.parts import forget_answers, literal, notice, refusals, show
from inspector.dashboard.ui.visit import Visit
from inspector.records.case import OFFERS
from inspector.records.settings import DEFAULT_MODEL


def destination(visit: Visit) -> None:
    """Where Run sends the prompt, and any other address that the case names."""
    address, server = visit.draft["endpoint"], visit.server
    if server:
        model = visit.draft["server_model"].rpartition("/")[2] or "Its model"
        notice(f"Runs on {server.address}\n{model} · {server.title}", "clean")
        if services.servers.has_lost_key(server):
            notice("Its key is never stored. Give it again under Model and engine, and connect.")
    elif address:
        if offer(visit, address, "This case names a server", "case"):
            _move_to(visit, visit.servers[address])
        _way_back(visit, "offered")
    elif not visit.policy.shared:
        show("faint", "Runs on this machine.")
    pasted = (visit.draft["request"] or {}).get("address")
    if pasted and pasted != address and offer(visit, pasted, "Your request was for", "request"):
        _move_to(visit, visit.servers[pasted])


def offer(visit: Visit, address: str, introduction: str, key: str) -> bool:
    """True once the user has chosen this address, and it has answered."""
    if visit.policy.shared:
        return False
    text = f"{introduction}: {address}\nNothing is sent there unless you connect."
    if os.environ.get(KEY_VARIABLE):
        text += f" It then gets the key in {KEY_VARIABLE}."
    with st.container(horizontal=True, vertical_alignment="center", key=f"offer-{key}"):
        notice(text)
        choosing = st.button("Connect to it", key=f"choose-{key}")
    if choosing:
        try:
            _connect(address)
        except InspectorError as error:
            _fill_boxes(address)
            visit.say(
                f"{error}\nIts address is now under Model and engine, with a box for a key.",
                "harmful",
            )
            st.rerun()
    return choosing


def server_panel(visit: Visit) -> None:
    if not visit.policy.shared:
        _connection(visit)
    with st.container():
        if server := visit.server:
            _models(visit, server)
        if server and not visit.policy.shared:
            with st.container(horizontal=True, gap="small"):
                _way_back(visit, "connected")
                _forgetting(visit, server)


def _connection(visit: Visit) -> None:
    latest = visit.server or next(reversed(visit.servers.values()), None)
    if st.session_state.get("server-shown") != (shown := latest.address if latest else ""):
        st.session_state["server-shown"] = shown
        _fill_boxes(shown)
    version, address = st.session_state["server-boxes"]
    typed = st.text_input(
        OFFERS["endpoint"].label,
        address,
        key=f"server-address-{version}",
        placeholder="http://localhost:8000",
        help="vLLM, llama.cpp, Ollama, SGLang, TGI, or any OpenAI-style service",
        persist_state="session",
    )
    is_held = typed == address and address in services.servers.keys
    key = st.text_input(
        "API key",
        type="password",
        key=f"server-key-{version}",
        placeholder="held in memory" if is_held else "if it needs one",
        help=f"Kept in memory, for this address alone. With none, {KEY_VARIABLE} is used.",
        persist_state="session",
    )
    others = [each for each in reversed(visit.servers) if each != visit.draft["endpoint"]]
    with st.container(horizontal=True, gap="small"):
        connecting = st.button("Connect", key="connect")
        if others:
            earlier = st.menu_button("Used before", others, format_func=literal, type="tertiary")
            if earlier:
                _move_to(visit, visit.servers[earlier])
    with st.container(), refusals():
        if connecting:
            server = _connect(typed, key)
            _fill_boxes(server.address)
            _move_to(visit, server)


def _fill_boxes(address: str) -> None:
    """New boxes, so that a key is never left beside another address."""
    version, _ = st.session_state.get("server-boxes", (0, ""))
    st.session_state["server-boxes"] = (version + 1, address)


def _connect(address: str, key: str = "") -> Chosen:
    forget_answers()  # some were refused for want of this
    with st.spinner("Connecting"):
        return services.servers.connect(address, key)


def _move_to(visit: Visit, server: Chosen) -> None:
    draft = visit.draft
    is_same = draft["endpoint"] == server.address
    named = draft["server_model"] if is_same else draft["requested_model"] or draft["model"]
    if named == DEFAULT_MODEL and not server.listed(named):
        named = ""
    model = server.listed(named) or next(iter(server.models), named)
    if is_same and named and not server.listed(named) and server.models:
        visit.say(f"{server.address} does not list {named}. The case now runs on {model}.", "")
    visit.change(f"connecting to {server.address}", **visit.fields_on(server, model))
    st.rerun()


def _models(visit: Visit, server: Chosen) -> None:
    label = "Model on the server"
    if not server.models:
        visit.widget(st.text_input, "server_model", label, help="It lists none, so type a name")
        return
    is_open = not visit.policy.shared  # a service may take names that it does not list
    held = [visit.draft["server_model"]] if is_open and visit.draft["server_model"] else []
    options = list(dict.fromkeys([*server.models, *held]))
    visit.widget(st.selectbox, "server_model", label, options=options, accept_new_options=is_open)


def _way_back(visit: Visit, key: str) -> None:
    if st.button("Use the local model", key=f"local-{key}"):
        visit.change("going back to the local model", endpoint=None)
        st.rerun()


def _forgetting(visit: Visit, server: Chosen) -> None:
    hint = "Forget this server and its key. Its stored runs then offer their address."
    if st.button("Forget", key="forget-server", type="tertiary", help=hint):
        services.servers.forget(server.address)
        visit.change("forgetting the server", endpoint=None)
        st.rerun()
