"""`python -m recpilot`."""

from recpilot.cli.app import main

main()
