"""`python -m sinew` is the `sinew` command."""

from sinew.cli import main

raise SystemExit(main())
