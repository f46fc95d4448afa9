"""The organiser's pages."""

import secrets
import time

from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import HTMLResponse
from starlette.exceptions import HTTPException

from recpilot.pilot import findings, planning
from recpilot.pilot.exports import EXPORTS, export
from recpilot.pilot.reporting import make_report
from recpilot.web.access import Form, TheSite, require_organizer
from recpilot.web.site import address, same

_SESSION_SECONDS = 12 * 3600
# The report carries its own styles and pictures. It may run and fetch nothing.
_REPORT_POLICY = (
    "default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'"
)

door = APIRouter(prefix="/organizer")
router = APIRouter(prefix="/organizer", dependencies=[Depends(require_organizer)])


@door.get("/sign-in")
def ask_password(request: Request, site: TheSite) -> Response:
    return site.page(request, "sign_in")


@door.post("/sign-in")
async def sign_in(request: Request, site: TheSite, form: Form) -> Response:
    """Wrong guesses never shut out the right password, which is too long to guess."""
    if not same(form.get("password", "").strip(), site.keys.organizer_password):
        site.failures.spend(address(request))
        return site.page(request, "sign_in", 403, problem="That is not the password.")
    now, session = time.time(), secrets.token_urlsafe(24)
    site.sessions = {s: end for s, end in site.sessions.items() if end > now}
    site.sessions[session] = now + _SESSION_SECONDS
    response = site.redirect("/organizer")
    site.set_cookie(request, response, "organizer", session)
    return response


@router.post("/sign-out")
async def sign_out(request: Request, site: TheSite, _: Form) -> Response:
    site.sessions.pop(site.cookie(request, "organizer"), None)
    response = site.redirect("/organizer/sign-in")
    site.set_cookie(request, response, "organizer", "")
    return response


@router.get("")
@router.get("/")
def dashboard(request: Request, site: TheSite) -> Response:
    pilot = site.pilot
    answers, ratings = pilot.store.answers(), pilot.live.current()
    return site.page(
        request,
        "dashboard",
        pilot=pilot,
        invitation=site.link(request, "/"),
        progress=findings.progress(pilot.store, pilot.minimum),
        overlap=findings.overlap(ratings) if ratings else None,
        table_3=findings.table_3(answers, pilot.settings.mode_names),
        labels={mode.name: mode.heading("their purpose") for mode in pilot.settings.modes},
        split=findings.split(answers, pilot.store.participants()),
        least_group=findings.LEAST_GROUP,
        exports=EXPORTS,
    )


@router.get("/assessment")
def assessment(request: Request, site: TheSite) -> Response:
    job = site.pilot.report
    # In this order, a job that ends meanwhile costs only one more reload.
    running, made = job.running, job.result
    ratings = site.pilot.live.current() if made else None
    now = (len(ratings.user_ids), len(ratings)) if ratings else (0, 0)
    stale = made is not None and now != (made.people, made.ratings)
    values = {"job": job, "running": running, "made": made, "now": now, "stale": stale}
    return site.page(request, "assessment", **values)


@router.post("/assessment")
def assess(site: TheSite, _: Form) -> Response:
    site.pilot.report.start(make_report, site.pilot.url.render_as_string(hide_password=False))
    return site.redirect("/organizer/assessment")


@router.get("/report")
def report(site: TheSite) -> Response:
    if (made := site.pilot.report.result) is None:
        return site.redirect("/organizer/assessment")
    return HTMLResponse(made.page, headers={"Content-Security-Policy": _REPORT_POLICY})


@router.get("/estimate")
def estimate(request: Request, site: TheSite) -> Response:
    job, items = site.pilot.estimate, len(site.pilot.catalog.items)
    values = {"job": job, "running": job.running, "items": items, "planning": planning}
    return site.page(request, "estimate", **values)


@router.post("/estimate")
def simulate(site: TheSite, _: Form) -> Response:
    site.pilot.estimate.start(planning.estimate, len(site.pilot.catalog.items), site.pilot.settings)
    return site.redirect("/organizer/estimate")


@router.get("/export/{name}.csv")
def download(site: TheSite, name: str) -> Response:
    if name not in EXPORTS:
        raise HTTPException(404, "There is no such table.")
    headers = {"Content-Disposition": f'attachment; filename="{name}.csv"'}
    return Response(export(site.pilot.store.engine, name), headers=headers, media_type="text/csv")
