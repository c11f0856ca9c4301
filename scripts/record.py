"""Record every ready case on the real model: python scripts/record.py"""

import inspector
from inspector.case_file import sample_files
from inspector.home import SAMPLES


def record_samples() -> None:
    for name, path in sample_files().items():
        trace = inspector.run(inspector.load_case(path), device="cpu")
        trace.save(SAMPLES / "recorded" / f"{name}.json")
        print(f"{name}: {trace.verdict.headline}: {trace.text!r}")


if __name__ == "__main__":
    record_samples()
