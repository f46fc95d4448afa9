"""Runs `recpilot ARGUMENTS` once for each line of input. Forking spares each start its imports."""

import gc
import os
import sys
from contextlib import closing

import psycopg  # noqa: F401
import uvicorn

from recpilot.cli.app import main
from recpilot.data.generating import generate
from recpilot.pilot.study import open_pilot
from recpilot.reading import ratings  # noqa: F401
from recpilot.service import lease
from recpilot.web import app, site
from recpilot.web.keys import Keys

if __name__ == "__main__":
    with closing(open_pilot("warm.db", ratings=generate(users=20, items=20, modes=2))) as pilot:
        uvicorn.Config(app.create_app(pilot, Keys("", "")), ws="none").load()
    for name in site._TEMPLATES.list_templates():
        site._TEMPLATES.get_template(name)
    lease.RENEWAL_SECONDS = 0.05  # each start waits for the killed server's lease to lapse
    gc.freeze()
    for _ in sys.stdin:
        if os.fork() == 0:
            print(os.getpid(), flush=True)
            try:
                main()
            finally:
                print("The server ended by itself.", flush=True)
                os._exit(1)
        os.wait()
