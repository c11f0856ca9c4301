"""What is imported when. import-linter holds the layers; these hold the heavy libraries back."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

from inspector.core.home import PACKAGE

FIXTURES = Path(__file__).parent / "fixtures"


def own_imports_in_functions(path):
    """Each as a statement that can be run."""
    for function in ast.walk(ast.parse(path.read_text("utf-8"))):
        if not isinstance(function, ast.FunctionDef | ast.AsyncFunctionDef):
            continue
        for node in ast.walk(function):
            if isinstance(node, ast.ImportFrom):
                assert not node.level, f"{path} has a relative import in {function.name}"
                if node.module.split(".")[0] == "inspector":
                    yield from (f"from {node.module} import {each.name}" for each in node.names)
            elif isinstance(node, ast.Import):
                names = [each.name for each in node.names]
                yield from (f"import {name}" for name in names if name.split(".")[0] == "inspector")


def test_our_own_module_is_imported_in_a_function_only_to_defer_torch():
    root = PACKAGE.parent
    paths = [root / "app.py", *root.glob("pages/*.py"), *PACKAGE.rglob("*.py")]
    found = {statement: path for path in paths for statement in own_imports_in_functions(path)}
    assert "from inspector.models import weights" in found
    for statement, path in found.items():
        check = f"{statement}; import sys; assert 'torch' in sys.modules"
        ended = subprocess.run([sys.executable, "-c", check], cwd=root)
        assert ended.returncode == 0, f"`{statement}` belongs at the top of {path}"


def test_the_command_starts_without_the_libraries_that_only_some_work_needs():
    deferred = "{'huggingface_hub.errors', 'PIL', 'jinja2', 'pandas', 'plotly', 'streamlit'}"
    check = f"import inspector.cli.main, sys; assert not {deferred} & sys.modules.keys()"
    subprocess.run([sys.executable, "-c", check], check=True, cwd=PACKAGE.parent)


@pytest.mark.parametrize(
    "code",
    [
        "import inspector.cli.main",
        f"import inspector; t = inspector.load({str(FIXTURES / 'trace-v2.json')!r}); "
        "t.findings, t.fixes(), t.table(), t.plot(), t._repr_html_()",
        "import app, inspector.dashboard.ui.run_tabs",
        "import inspector; assert len(inspector.check_text('12', regex='[0-9]+')) == 4",
    ],
    ids=["command", "trace", "dashboard", "check_text"],
)
def test_no_model_library_is_imported_without_model_work(code):
    heavy = "{'torch', 'transformers', 'numba', 'outlines_core', 'xgrammar', 'llguidance'}"
    check = f"{code}; import sys; assert not {heavy} & sys.modules.keys()"
    subprocess.run([sys.executable, "-c", check], check=True, cwd=PACKAGE.parent)
