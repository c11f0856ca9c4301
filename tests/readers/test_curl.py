import json
import re
import shlex
import subprocess
import time
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from inspector.core.errors import InspectorError
from inspector.request import read_request

PROMPT = 'It\'s "5 €"\n& more'
BODY = json.dumps(
    {"prompt": PROMPT, "guided_regex": r"\d+$", "temperature": 0, "max_tokens": 5},
    ensure_ascii=False,
)
URL = "http://localhost:8000/v1/completions"
BASH = shlex.quote(BODY)
ANSI = BODY.replace("\\", "\\\\").replace("'", "\\'").replace("€", "\\u20ac")
DOUBLE = re.sub(r'["\\$]', r"\\\g<0>", BODY)
CMD = subprocess.list2cmdline([BODY])
BROWSER_CMD = re.sub(r'[{}"\\&$]', r"^\g<0>", CMD)
COMMANDS = [
    f'curl {URL} \\\n  -H "Authorization: Bearer SECRET" \\\n  -d {BASH}',
    f"# It's a test\n$ curl -sS -u me:SECRET --json {BASH} {URL}?key=SECRET | jq .",
    f"```bash\r\ncurl {URL} \\ \r\n  --data-raw $'{ANSI}'\r\n```",
    f'curl -X POST "{URL}" --data "{DOUBLE}"',
    f"curl {URL} -d{BASH}",
    f"curl {URL} --data-binary @- <<'EOF'\n{BODY}\nEOF",
    f"cat <<'EOF' | curl {URL} -d @-\n{BODY}\nEOF\n",
    f"cat > a.json << 'END'\n{BODY}\nEND\ncurl {URL} -d @a.json",
    f"curl {URL} -d \"$(cat <<'EOF'\n{BODY}\nEOF\n)\" -s",
    f'export KEY=SECRET\nBODY={BASH}\ncurl {URL} -H "X-Key: $KEY" -d "$BODY"',
    f'curl {URL} ^\n  -H "X-Key: SECRET" ^\n  -d {CMD}',
    f"curl.exe {URL} -d {CMD}",
    f'curl ^"{URL}^" ^\n  --data-raw {BROWSER_CMD}',
]


@pytest.mark.parametrize("command", COMMANDS)
def test_each_way_of_quoting(command):
    assert read_request(command) == read_request(BODY)


@pytest.mark.parametrize(
    ("url", "server"),
    [
        ("https://api.openai.com/v1/chat/completions", "openai"),
        ("localhost:11434/v1/chat/completions", "ollama"),
        ("http://localhost:30000/v1/chat/completions", "sglang"),
        ("http://localhost:8000/v1/chat/completions", "vllm"),
        ("http://localhost:8080/completion", "llama.cpp"),
        ("$BASE/v1/chat/completions", None),
    ],
)
def test_the_address_tells_the_server(url, server):
    assert read_request(f"""curl {url} -d '{{"prompt": "Hi"}}'""").case.server == server


def test_unknown_variables_stay_and_are_listed(monkeypatch):
    monkeypatch.setenv("QUESTION", "SECRET")
    request = read_request("""curl x -d '{"prompt": "'"$QUESTION"'"}'""")
    assert request.case.prompt == "$QUESTION"
    assert "shell variables" in request.dropped[0]


@pytest.mark.parametrize(
    ("rest", "message"),
    [
        ("-d @body.json", "no file is read"),
        ("", "has no body"),
        ("-d key=SECRET", "not a JSON object"),
        ("""-d '{"prompt": "It's"}'""", "never closed"),
        ("""-d '{"prompt": }'""", "body: Not valid JSON at line 1"),
    ],
)
def test_bad_commands_name_their_cause(rest, message):
    with pytest.raises(InspectorError, match=message) as caught:
        read_request(f"curl {URL} -H 'X-Key: SECRET' {rest}")
    assert "SECRET" not in str(caught.value)


@pytest.mark.parametrize(
    "command",
    [
        "A=x\n" + "A=$A$A\n" * 100 + "curl -d $A",
        *(
            f"curl x {piece * 100_000}"
            for piece in ("\\", '"', "a ", "<<A", "$(", "^", "\n", "${a")
        ),
    ],
    ids=lambda command: command[:12],
)
def test_blow_ups_end_quickly(command):
    began = time.process_time()
    with pytest.raises(InspectorError):
        read_request(command)
    assert time.process_time() - began < 5


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(st.sampled_from(COMMANDS), st.integers(0, 150), st.text("'\"\\$^ \n#<@`{\0é", max_size=3))
def test_damaged_commands_give_a_case_or_a_message(command, place, noise):
    with suppress(InspectorError):
        read_request(command[:place] + noise + command[place + 1 :])
