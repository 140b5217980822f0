"""`python -m bayeszoo`."""

from bayeszoo.cli import main

raise SystemExit(main())
