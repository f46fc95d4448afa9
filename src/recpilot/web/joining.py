"""A participant's way in and out: consent, purpose, the private link and withdrawal."""

import secrets

from fastapi import APIRouter, Request, Response
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException

from recpilot.pilot.records import Participant
from recpilot.pilot.study import LONGEST_PURPOSE
from recpilot.web.access import Anyone, Form, Joined, OwnForm, TheSite
from recpilot.web.site import Site, address

router = APIRouter()


def private_link(site: Site, request: Request) -> str:
    return site.link(request, f"/return/{site.cookie(request, 'participant')}")


def _as_participant(site: Site, request: Request, token: str, path: str) -> Response:
    response = site.redirect(path)
    site.set_cookie(request, response, "participant", token)
    return response


@router.api_route("/", methods=["GET", "HEAD"])
def welcome(request: Request, site: TheSite, visit: Anyone) -> Response:
    if visit:
        return site.redirect("/rate")
    return site.page(request, "welcome", admits=not (site.pilot.closed or site.pilot.full))


@router.get("/notice")
def notice(request: Request, site: TheSite, visit: Anyone) -> Response:
    return site.page(request, "message", visit=visit, heading="That did not work", text="")


@router.post("/join")
async def join(request: Request, site: TheSite, visit: Anyone, form: Form) -> Response:
    if visit:
        return site.redirect("/rate")
    if form.get("consent") != "yes":
        return site.redirect("/", "consent")
    site.joins.spend(address(request))
    # Both requests of a double click bear the same cookies, and so make one participant.
    cookies = site.cookie(request, "browser"), site.cookie(request, "participant")
    token = site.signed(site.salt, *cookies)[:40]
    await run_in_threadpool(site.pilot.join, token)
    return _as_participant(site, request, token, "/purpose")


@router.get("/purpose")
def ask_purpose(request: Request, site: TheSite, visit: Joined) -> Response:
    if site.pilot.closed:
        return site.redirect("/me")
    return site.page(request, "purpose", visit=visit, link=private_link(site, request))


@router.post("/purpose")
def name_purpose(site: TheSite, form: OwnForm, visit: Joined) -> Response:
    text = " ".join(form.get("purpose", "").replace("\0", "").split())
    if not 0 < len(text) <= LONGEST_PURPOSE:
        return site.redirect("/purpose", "purpose")
    if not site.pilot.set_purpose(visit.participant.person, text):
        return site.redirect("/purpose", "fixed")
    return site.redirect("/rate")


def _owner(site: Site, token: str) -> Participant:
    participant = site.pilot.records.find(token)
    if participant is None:
        raise HTTPException(404, "This link is incomplete, or its owner has withdrawn.")
    return participant


@router.get("/return/{token}")
def offer_return(request: Request, site: TheSite, token: str) -> Response:
    """It takes a form to sign in, so that no other site can sign a visitor in as someone else."""
    return site.page(request, "return", purpose=_owner(site, token).purpose)


@router.post("/return/{token}")
def come_back(request: Request, site: TheSite, token: str, _: Form) -> Response:
    _owner(site, token)
    return _as_participant(site, request, token, "/rate")


@router.get("/me")
def my_data(request: Request, site: TheSite, visit: Joined) -> Response:
    return site.page(request, "me", visit=visit, link=private_link(site, request))


@router.post("/leave")
def leave(request: Request, site: TheSite, _: Form) -> Response:
    """The cookie becomes a dud. Without one, the next to join here would get the first's token."""
    return _as_participant(site, request, secrets.token_hex(8), "/")


@router.post("/withdraw")
def withdraw(site: TheSite, visit: Anyone, form: Form) -> Response:
    """The second request of a double click finds the person gone, and confirms that."""
    person = form.get("person", "").replace("\0", "")
    if visit and visit.participant.person == person:
        if form.get("sure") != "yes":
            return site.redirect("/me", "sure")
        site.pilot.withdraw(person)
    elif visit or not person or site.pilot.records.participants(person=person):
        return site.redirect("/notice", "person")
    return site.redirect("/withdrawn")


@router.get("/withdrawn")
def withdrawn(request: Request, site: TheSite, visit: Anyone) -> Response:
    if visit:
        return site.redirect("/me")
    text = "Your ratings, your purpose and your answers are deleted. Your link no longer works."
    return site.page(request, "message", heading="You have withdrawn", text=text)
