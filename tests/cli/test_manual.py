"""Every command of the manual's page runs, and prints what the page shows."""

import re
from pathlib import Path

import pytest

PAGE = (Path(__file__).parents[2] / "docs" / "command-line.md").read_text(encoding="utf-8")


@pytest.mark.mcmc
@pytest.mark.parametrize(
    "block", re.findall(r"```console\n(.*?)```", PAGE, re.DOTALL), ids=lambda block: block[11:40]
)
def test_the_commands_run(run, block):
    exec(re.search(r"```python\n(.*?)```", PAGE, re.DOTALL)[1], {})
    for example in block.split("$ bayeszoo ")[1:]:
        command, _, shown = example.partition("\n")
        outcome = run(command)
        assert outcome.status == 0, outcome.err
        assert not shown or outcome.out == shown
