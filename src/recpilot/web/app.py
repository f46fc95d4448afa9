"""The one application object, for the command and for tests."""

from collections.abc import Collection
from importlib.metadata import version
from importlib.resources import files
from urllib.parse import SplitResult

from fastapi import Depends, FastAPI, Response

from recpilot.pilot.keys import Keys
from recpilot.pilot.study import Pilot
from recpilot.web import api, joining, organizer, problems, rating
from recpilot.web.access import identify
from recpilot.web.guard import Guard
from recpilot.web.site import Site

LARGEST_BODY = 1024 * 1024
LOOPBACK = ("localhost", "127.0.0.1", "::1")


def create_app(
    pilot: Pilot,
    keys: Keys,
    public: SplitResult | None = None,
    hosts: Collection[str] | None = LOOPBACK,
) -> FastAPI:
    """`hosts` are the names to answer to, beside the public one. None allows any."""
    site = Site(pilot, keys, public)
    app = FastAPI(
        title="recpilot",
        version=version("recpilot"),
        openapi_url="/api/openapi.json",
        docs_url=None,  # these two pages load scripts from another host
        redoc_url=None,
        redirect_slashes=False,
        max_body_size=LARGEST_BODY,
        exception_handlers=dict.fromkeys(problems.EXPECTED, problems.refuse),
        # Traces would carry private links off the machine.
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.state.site = site
    app.include_router(api.router)
    for router in (joining.router, rating.router, organizer.door, organizer.router):
        app.include_router(router, include_in_schema=False, dependencies=[Depends(identify)])
    style = (files("recpilot.web") / "static" / "site.css").read_bytes()

    @app.get("/site.css", include_in_schema=False)
    async def stylesheet() -> Response:
        return Response(style, headers={"Cache-Control": "max-age=600"}, media_type="text/css")

    if hosts is not None and public:
        hosts = {*hosts, str(public.hostname)}
    app.add_middleware(Guard, site, hosts)
    api.complete_description(app.openapi(), pilot)
    return app
