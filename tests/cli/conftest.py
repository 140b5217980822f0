import json
import shlex
from dataclasses import dataclass
from pathlib import Path

import pytest

from bayeszoo.cli import main


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out, parse_constant=pytest.fail)

    @property
    def error(self):
        """The one line of a refusal, which must have printed no result."""
        assert (self.status, self.out) == (2, "")
        (line,) = [line for line in self.err.splitlines() if not line.startswith("note: ")]
        assert line.startswith("error: ")
        return line


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Run a command in an empty folder, where `data` is the text or bytes of the file data.csv."""
    monkeypatch.chdir(tmp_path)

    def run(command, data=None):
        if data is not None:
            Path("data.csv").write_bytes(data if isinstance(data, bytes) else data.encode())
        status = main(shlex.split(command) if isinstance(command, str) else command)
        return Outcome(status, *capsys.readouterr())

    return run
