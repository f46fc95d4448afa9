"""A participant's way in and out: consent, purpose, the private link and withdrawal."""

from fastapi import APIRouter, Request, Response
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException

from recpilot.service.store import Participant
from recpilot.web.access import Anyone, Form, Joined, TheSite
from recpilot.web.site import Site, address

LONGEST_PURPOSE = 120
router = APIRouter()


def private_link(site: Site, request: Request) -> str:
    return site.link(request, f"/return/{site.cookie(request, 'participant')}")


def _as_participant(site: Site, request: Request, token: str, path: str) -> Response:
    response = site.redirect(path)
    site.set_cookie(request, response, "participant", token)
    return response


@router.api_route("/", methods=["GET", "HEAD"])
def welcome(request: Request, site: TheSite, visit: Anyone) -> Response:
    return site.redirect("/rate") if visit else site.page(request, "welcome")


@router.post("/join")
async def join(request: Request, site: TheSite, visit: Anyone, form: Form) -> Response:
    if visit:
        return site.redirect("/rate")
    if form.get("consent") != "yes":
        return site.page(request, "welcome", 422, problem="Tick the box if you agree to take part.")
    site.joins.spend(address(request))
    return _as_participant(site, request, await run_in_threadpool(site.pilot.join), "/purpose")


@router.get("/purpose")
def ask_purpose(request: Request, site: TheSite, visit: Joined) -> Response:
    # Ratings for one purpose must not pass for ratings for another.
    if visit.rated:
        return site.redirect("/rate")
    link = private_link(site, request)
    return site.page(request, "purpose", visit=visit, link=link, text=visit.participant.purpose)


@router.post("/purpose")
def name_purpose(request: Request, site: TheSite, visit: Joined, form: Form) -> Response:
    text = " ".join(form.get("purpose", "").replace("\0", "").split())
    if not 0 < len(text) <= LONGEST_PURPOSE:
        problem = f"Name it in 1 to {LONGEST_PURPOSE} characters."
        link = private_link(site, request)
        return site.page(
            request, "purpose", 422, visit=visit, link=link, text=text, problem=problem
        )
    if not visit.rated:
        site.pilot.set_purpose(visit.participant, text)
    return site.redirect("/rate")


def _owner(site: Site, token: str) -> Participant:
    participant = site.pilot.store.find(token)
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
    return _as_participant(site, request, "", "/")


@router.post("/withdraw")
def withdraw(request: Request, site: TheSite, visit: Joined, form: Form) -> Response:
    if form.get("sure") != "yes":
        link, problem = private_link(site, request), "Tick the box to delete your data."
        return site.page(request, "me", 422, visit=visit, link=link, problem=problem)
    site.pilot.withdraw(visit.participant)
    return _as_participant(site, request, "", "/withdrawn")


@router.get("/withdrawn")
def withdrawn(request: Request, site: TheSite, visit: Anyone) -> Response:
    if visit:
        return site.redirect("/me")
    text = "Your ratings, your purpose and your answers are deleted. Your link no longer works."
    return site.page(request, "message", heading="You have withdrawn", text=text)
