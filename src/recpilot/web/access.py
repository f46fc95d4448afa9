"""Who is asking, whether they have allowance left, and whether a form is really ours."""

import time
from typing import Annotated

from fastapi import Depends, Request
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException

from recpilot.pilot.participation import Participation
from recpilot.web.site import Site, address, same, site_of


class Detour(Exception):
    """The visitor belongs on another page first."""

    def __init__(self, path: str, notice: str | None = None) -> None:
        self.path = path
        self.notice = notice


async def _site(request: Request) -> Site:
    return site_of(request)


async def identify(request: Request) -> Participation | None:
    """Whoever is signed in spends their own allowance, so a classroom shares none."""
    site = site_of(request)
    token = site.cookie(request, "participant")
    participant = await run_in_threadpool(site.pilot.records.find, token) if token else None
    if is_organizer(request):
        site.pages.spend(site.cookie(request, "organizer"))
    elif participant:
        site.pages.spend(participant.person)
    else:
        site.visits.spend(address(request))
    return Participation(site.pilot, participant) if participant else None


def is_organizer(request: Request) -> bool:
    site = site_of(request)
    return site.sessions.get(site.cookie(request, "organizer"), 0) > time.time()


async def require_organizer(request: Request) -> None:
    if not is_organizer(request):
        raise Detour("/organizer/sign-in")


async def _joined(visit: Annotated[Participation | None, Depends(identify)]) -> Participation:
    if visit is None:
        raise Detour("/")
    return visit


async def _with_purpose(visit: Annotated[Participation, Depends(_joined)]) -> Participation:
    if not visit.participant.purpose:
        raise Detour("/purpose")
    return visit


async def _rater(visit: Annotated[Participation, Depends(_with_purpose)]) -> Participation:
    if visit.pilot.closed:
        raise Detour("/ratings")
    return visit


def _ready(visit: Annotated[Participation, Depends(_with_purpose)]) -> Participation:
    if not visit.ready and not visit.answers:
        raise Detour("/rate")
    return visit


async def _form(request: Request) -> dict[str, str]:
    site = site_of(request)
    if _from_elsewhere(site, request):
        raise HTTPException(403, "This form was sent from another site.")
    async with request.form(max_files=0) as form:
        fields = {name: str(value) for name, value in form.items()}
    browser = site.cookie(request, "browser")
    if not browser or not same(fields.get("csrf", ""), site.form_token(browser)):
        raise Detour("/notice", "token")
    return fields


async def _own_form(
    fields: Annotated[dict[str, str], Depends(_form)],
    visit: Annotated[Participation | None, Depends(identify)],
) -> dict[str, str]:
    """A tab left open cannot write as the next person."""
    if visit is None or fields.get("person") != visit.participant.person:
        raise Detour("/notice", "person")
    return fields


def _from_elsewhere(site: Site, request: Request) -> bool:
    """A neighbouring host or port can plant cookies, so the token alone would not do."""
    if relation := request.headers.get("sec-fetch-site"):
        return relation not in ("same-origin", "none")
    origin = request.headers.get("origin")
    ours = {request.headers.get("host"), site.public and site.public.netloc}
    return origin is not None and origin.partition("://")[2] not in ours


TheSite = Annotated[Site, Depends(_site)]
Anyone = Annotated[Participation | None, Depends(identify)]
Joined = Annotated[Participation, Depends(_joined)]
WithPurpose = Annotated[Participation, Depends(_with_purpose)]
Rater = Annotated[Participation, Depends(_rater)]
Ready = Annotated[Participation, Depends(_ready)]
Form = Annotated[dict[str, str], Depends(_form)]
OwnForm = Annotated[dict[str, str], Depends(_own_form)]
