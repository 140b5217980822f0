"""Saving and loading, as versioned JSON that restores a posterior bit for bit."""

import hashlib
import json
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from bayeszoo import documents
from bayeszoo.analytic.core.errors import InputError

FORMAT = "bayeszoo"
VERSION = 1


@contextmanager
def atomic_path(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a temporary path to write to, which takes the place of `path` only if the block succeeds."""
    if Path(path).exists() and not Path(path).is_file():
        # A device or a pipe is written to, never replaced; a folder makes the write itself fail.
        yield Path(path)
        return
    target = Path(path).resolve()
    try:
        if target.exists():
            target.open("ab").close()  # replacing a file must not get round its being read-only
        folder = tempfile.TemporaryDirectory(prefix=".bayeszoo-", dir=target.parent)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
    with folder:
        temporary = Path(folder.name, Path(path).name)
        yield temporary
        with temporary.open("r+b") as written:
            os.fsync(written.fileno())
        if target.exists():
            shutil.copymode(target, temporary)
        temporary.replace(target)


def _checksum(content: Any) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True, separators=(",", ":")).encode()).hexdigest()


def save(value: Any, path: str | os.PathLike[str]) -> None:
    """Write a prior or posterior, `Groups`, a `PriorMixture` or a `Mixture` to a JSON file, atomically.

    >>> import bayeszoo as bz, pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     bz.save(bz.BetaBernoulli(a=5, b=3), pathlib.Path(folder, "coin.json"))
    ...     bz.load(pathlib.Path(folder, "coin.json"))
    BetaBernoulli(a=5, b=3)
    """
    content = documents.describe(value)
    document = {"format": FORMAT, "version": VERSION, "sha256": _checksum(content), "content": content}
    with atomic_path(path) as temporary:
        temporary.write_text(json.dumps(document, allow_nan=False) + "\n", encoding="utf-8")


def load(path: str | os.PathLike[str]) -> Any:
    """Return what `save` wrote. The file is validated, and nothing in it is ever run."""
    name, text = os.fspath(path), Path(path).read_bytes()
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{name} is damaged, or was not written by bayeszoo.save: {error}") from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise InputError(f'{name} was not written by bayeszoo.save: it lacks "format": "{FORMAT}"')
    version = document.get("version")
    if type(version) is not int or version < 1:
        raise InputError(f"{name} is damaged: its version is {version!r:.40}; expected a whole number from 1")
    if version > VERSION:
        raise InputError(
            f"{name} has format version {version}, which is newer than {VERSION}; upgrade bayeszoo to read it"
        )
    try:
        if document["sha256"] != _checksum(document["content"]):
            raise InputError("its content does not match its checksum")
        return documents.restore(document["content"])
    except KeyError as error:
        raise InputError(f"{name} is damaged: it lacks {error}") from None
    except (ValueError, TypeError, IndexError, AttributeError, ArithmeticError, RecursionError) as error:
        raise InputError(f"{name} is damaged: {error}") from None
