"""The command line. It reads files and prints results; the mathematics and the drawing are the library's."""

from bayeszoo.cli.app import main

__all__ = ["main"]
