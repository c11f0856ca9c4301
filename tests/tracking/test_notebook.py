from pathlib import Path

import nbformat
from nbclient import NotebookClient

NOTEBOOK = Path(__file__).parents[2] / "examples" / "track_outlines.ipynb"


def test_the_example_goes_from_an_outlines_call_to_bars_and_table():
    notebook = NotebookClient(nbformat.read(NOTEBOOK, as_version=4), timeout=180).execute()
    *_, call, bars, table = (cell.outputs for cell in notebook.cells if cell.cell_type == "code")
    printed = "".join(output.get("text", "") for output in call)
    assert "275" in printed
    assert "The constraint changed the answer" in printed
    assert "application/vnd.plotly.v1+json" in bars[-1].data
    assert "leading_token" in table[-1].data["text/html"]
