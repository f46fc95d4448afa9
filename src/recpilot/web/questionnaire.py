"""A participant's recommendations, and their answers on them."""

from collections.abc import Mapping
from typing import get_args
from urllib.parse import quote, unquote

from fastapi import APIRouter, Request, Response

from recpilot.pilot.participation import ANSWER_POINTS, RATED
from recpilot.pilot.records import Answer
from recpilot.service.ranking import Source
from recpilot.web.access import Detour, Joined, OwnForm, Ready, TheSite
from recpilot.web.joining import private_link
from recpilot.web.rating import within_site
from recpilot.web.site import Site, same, short_key

router = APIRouter()
_POINTS = {str(point): point for point in ANSWER_POINTS}


def _seal(site: Site, person: str, source: str, items: list[str]) -> str:
    """Says what made a list, but not to its reader, who would learn their group in a split."""
    return site.signed(person, source, items)


def _replies(
    site: Site, person: str, form: Mapping[str, str]
) -> tuple[list[tuple[str, Answer]], bool]:
    """The whole answers, each with the scores that it was shown with; and if that is all of them.

    The lists come with the form, since the models change while someone reads.
    """
    replies, whole = [], True
    for mode in site.pilot.settings.mode_names:
        key = short_key(mode)
        if f"list-{key}" not in form:
            continue
        items, seal = [unquote(i) for i in form[f"list-{key}"].split()], form.get(f"seal-{key}", "")
        sources = (*get_args(Source), RATED)
        source = next((s for s in sources if same(seal, _seal(site, person, s, items))), None)
        if source is None:
            raise Detour("/notice", "changed")
        relevance = _POINTS.get(form.get(f"relevance-{key}", ""))
        novelty = _POINTS.get(form.get(f"novelty-{key}", ""))
        if relevance is not None and novelty is not None:
            answer = Answer(person, mode, relevance, novelty, source, items)
            replies.append((form.get(f"shown-{key}", ""), answer))
        elif relevance is not None or novelty is not None or "go" not in form:
            whole = False
    return replies, whole


@router.get("/recommendations")
def recommendations(request: Request, site: TheSite, visit: Ready, new: bool = False) -> Response:
    lists, person = visit.lists(newest=new), visit.participant.person
    newer = not new and any(not found.answer for found in visit.lists(newest=True))
    return site.page(
        request,
        "recommendations",
        visit=visit,
        saves=True,
        lists=lists,
        newer=newer and bool(visit.answers),
        all_rated=lists[0].source == RATED,
        listed={found.mode: " ".join(map(quote, found.items)) for found in lists},
        seals={found.mode: _seal(site, person, found.source, found.items) for found in lists},
        points=_POINTS,
    )


@router.post("/recommendations")
def answer(site: TheSite, form: OwnForm, visit: Joined) -> Response:
    person = visit.participant.person
    replies, whole = _replies(site, person, form)
    replaced = site.pilot.answer(person, form.get("page", ""), replies)
    if not whole:
        return site.redirect("/recommendations", "both")
    then = within_site(form["go"]) if "go" in form else "/thanks"
    return site.redirect(then, "replaced" if replaced else None)


@router.get("/thanks")
def thanks(request: Request, site: TheSite, visit: Joined) -> Response:
    if not visit.answers:
        return site.redirect("/recommendations")
    return site.page(request, "thanks", visit=visit, link=private_link(site, request))
