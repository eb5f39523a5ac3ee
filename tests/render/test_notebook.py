"""The example notebook, run from top to bottom in a real kernel."""

import pytest

from tests.support import EXAMPLES


@pytest.mark.toolchain
def test_the_tour_runs_and_shows_reports_and_pictures(tmp_path):
    import nbclient
    import nbformat

    notebook = nbformat.read(EXAMPLES / "tour.ipynb", as_version=4)
    nbclient.execute(notebook, cwd=tmp_path, timeout=300)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    assert [output.text for output in outputs if output.output_type == "stream"] == []
    pages = [output.data["text/html"] for output in outputs if "tallymark" in output.data.get("text/html", "")]
    assert [title in page for title, page in zip(("Report", "sweep", "PASS"), pages, strict=True)] == [True] * 3
    assert sum("image/png" in output.data for output in outputs) == 2
