from pilot.harness import database, postgres, start  # noqa: F401
