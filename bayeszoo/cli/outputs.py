"""Files that a command writes: named before the work begins, and replaced whole or not at all."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from bayeszoo.analytic.core.errors import InputError
from bayeszoo.cli.terminal import note

_PICTURES = (".png", ".svg", ".pdf", ".jpg", ".jpeg")
_NOT_CSV = (".xlsx", ".xls", ".parquet", ".tsv", ".json", ".gz")


def require_writable(source: str | None, **paths: Path | None) -> None:
    """Refuse a name that cannot be written, or that would destroy the data or another output."""
    used = {} if source in (None, "-") else {Path(str(source)).resolve(): "the file of data"}
    for option, path in paths.items():
        if path is None:
            continue
        if path.is_dir():
            raise InputError(f"--{option} {path} is a folder; expected a file's name")
        if not path.parent.is_dir():
            raise InputError(f"--{option} {path}: there is no folder {path.parent}")
        if path.resolve() in used:
            raise InputError(f"--{option} {path} would overwrite {used[path.resolve()]}")
        if option == "plot" and path.suffix.lower() not in _PICTURES:
            raise InputError(f"--plot {path}: expected a name that ends in one of {', '.join(_PICTURES)}")
        if option == "assignments" and path.suffix.lower() in _NOT_CSV:
            raise InputError(f"--assignments {path}: the file is plain CSV, so end its name in .csv")
        used[path.resolve()] = f"the file of --{option}"


def write(path: Path, writer: Callable[[Path], object]) -> None:
    """Let `writer` fill a temporary file, and put that in place if it succeeds."""
    from bayeszoo.storage import atomic_path

    with atomic_path(path) as temporary:
        writer(temporary)
    note(f"wrote {path}")


def write_plot(path: Path, result: Any, *data: Any, **options: Any) -> None:
    """Draw a result, with no window and whatever matplotlib's backend is."""
    from matplotlib.figure import Figure

    from bayeszoo import plots

    figure = plots.overview(result, *data, figure=Figure(layout="constrained"), **options)
    write(path, lambda temporary: figure.savefig(temporary, dpi=150))
