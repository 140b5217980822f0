"""Every notebook runs cleanly in a fresh kernel, and is fit to read as it was saved."""

import json
import re
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

FOLDER = Path(__file__).parents[1] / "notebooks"
over_notebooks = pytest.mark.parametrize("path", sorted(FOLDER.glob("*.ipynb")), ids=lambda path: path.stem)


def outputs(notebook):
    return [output for cell in notebook.cells for output in cell.get("outputs", [])]


def complaints(notebook):
    """Errors, warnings and progress bars."""
    return [out for out in outputs(notebook) if out.output_type == "error" or out.get("name") == "stderr"]


def pictures(notebook):
    return sum("image/png" in output.get("data", {}) for output in outputs(notebook))


@pytest.mark.mcmc
@over_notebooks
def test_it_runs_without_a_warning_and_draws_what_was_saved(path, tmp_path, monkeypatch):
    monkeypatch.delenv("MPLBACKEND")  # the kernel then draws inline, as it does for a reader
    notebook = nbformat.read(path, as_version=4)
    saved = pictures(notebook)
    NotebookClient(notebook, timeout=900, resources={"metadata": {"path": tmp_path}}).execute()
    assert complaints(notebook) == []
    assert pictures(notebook) == saved


@over_notebooks
def test_it_is_saved_as_a_whole_lesson(path):
    notebook = nbformat.read(path, as_version=4)
    counts = [cell.execution_count for cell in notebook.cells if cell.cell_type == "code"]
    prose = "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "markdown")
    assert counts == list(range(1, len(counts) + 1))
    assert all(
        part in prose for part in ("**Question.**", "## Check by sampling", "## Exercises", "## Answers")
    )
    assert pictures(notebook) > 0
    assert complaints(notebook) == []
    assert path.stat().st_size < 300_000
    assert f"({path.name})" in (FOLDER / "README.md").read_text(encoding="utf-8")


@over_notebooks
def test_it_holds_no_path_or_address_from_the_machine_that_ran_it(path):
    notebook = nbformat.read(path, as_version=4)
    for output in outputs(notebook):
        output.get("data", {}).pop("image/png", None)
    assert not re.findall(r"/(?:home|Users|root|tmp|work)/|site-packages|\bat 0x", json.dumps(notebook))
