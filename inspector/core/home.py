"""Where the product keeps things on this machine."""

import os
from pathlib import Path

import platformdirs

PACKAGE = Path(__file__).parents[1]
# app.py, its pages and the samples: inside the package once installed, else at the top of a clone.
DASHBOARD = PACKAGE / "bundled" if (PACKAGE / "bundled").is_dir() else PACKAGE.parent
SAMPLES = DASHBOARD / "sample_schemas"


def data_folder() -> Path:
    """Stored runs, suite rows, prepared models and a teacher's own lessons."""
    chosen = os.environ.get("LOGIT_INSPECTOR_HOME")
    return Path(chosen).expanduser() if chosen else platformdirs.user_data_path("logit-inspector")
