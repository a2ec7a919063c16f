"""`python -m jaxnre`."""

from jaxnre.cli import main

raise SystemExit(main())
