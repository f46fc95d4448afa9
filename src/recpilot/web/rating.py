"""A participant's work: rate, read the recommendations, answer the questionnaire."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, NamedTuple
from urllib.parse import unquote, urlencode

from fastapi import APIRouter, Query, Request, Response
from starlette.exceptions import HTTPException

from recpilot.pilot.participation import ANSWER_POINTS, Participation
from recpilot.service.catalog import Item
from recpilot.service.settings import LARGEST_SET
from recpilot.web.access import Form, Ready, TheSite, WithPurpose
from recpilot.web.joining import private_link
from recpilot.web.site import Site

router = APIRouter()
Words = Annotated[str, Query(max_length=200)]
Page = Annotated[int, Query(ge=1, le=1_000_000)]
_ANSWERS = {str(point): point for point in ANSWER_POINTS}


class Card(NamedTuple):
    item: Item
    values: Mapping[str, float]  # by mode
    fault: Literal["incomplete", "rated and unseen"] | None = None


def _cards(visit: Participation, items: list[Item]) -> list[Card]:
    return [Card(item, visit.rated.get(item.id, {})) for item in items]


def _save(site: Site, visit: Participation, form: Mapping[str, str], *, blanks: bool) -> list[Card]:
    """Store every complete card, and return the others. `blanks` lets untouched ones pass."""
    settings = site.pilot.settings
    points = settings.scale.points
    rated, unseen, open_cards = {}, [], []
    for place in range(LARGEST_SET):  # the page may be older than the setting
        if (key := form.get(f"item-{place}")) is None:
            continue
        item = site.pilot.catalog.items.get(unquote(key))
        given = {m: form.get(f"rating-{place}-{n}") for n, m in enumerate(settings.mode_names)}
        if item is None or not set(given.values()) <= {None, *points}:
            raise HTTPException(422, "The study has changed since this page was loaded.")
        values = {mode: points[label] for mode, label in given.items() if label}
        complete, ticked = len(values) == len(given), f"unseen-{place}" in form
        # Radio buttons cannot be cleared, so the tick wins over saved ratings, and once asked.
        meant = values == visit.rated.get(item.id) or f"asked-{place}" in form
        if ticked and complete and not meant:
            open_cards.append(Card(item, values, "rated and unseen"))
        elif ticked:
            unseen.append(item.id)
        elif complete:
            rated[item.id] = values
        elif values or not blanks:
            open_cards.append(Card(item, values, "incomplete"))
    if rated or unseen:
        site.pilot.respond(visit.participant, rated, unseen)
    return open_cards


def _unfinished(
    site: Site, request: Request, name: str, visit: Participation, cards: list[Card], **values: Any
) -> Response:
    which = "The item below is" if len(cards) == 1 else f"The {len(cards)} items below are"
    problem = f"{which} not saved yet. Your other answers are saved."
    fresh = Participation(site.pilot, visit.participant)
    return site.page(request, name, 422, visit=fresh, cards=cards, problem=problem, **values)


@router.get("/rate")
def show_set(request: Request, site: TheSite, visit: WithPurpose) -> Response:
    if site.pilot.settings.browse == "search":
        return site.redirect("/search")
    return site.page(request, "rate", visit=visit, cards=_cards(visit, visit.next_set))


@router.post("/rate")
def rate_set(request: Request, site: TheSite, visit: WithPurpose, form: Form) -> Response:
    if cards := _save(site, visit, form, blanks=False):
        return _unfinished(site, request, "rate", visit, cards)
    return site.redirect("/rate")


@router.get("/search")
def search(
    request: Request, site: TheSite, visit: WithPurpose, q: Words = "", page: Page = 1
) -> Response:
    if site.pilot.settings.browse == "sets":
        return site.redirect("/rate")
    found, size = site.pilot.catalog.search(q), site.pilot.settings.set_size
    cards = _cards(visit, found[(page - 1) * size : page * size])
    values = {"q": q, "page": page, "found": len(found), "more": len(found) > page * size}
    return site.page(request, "search", visit=visit, cards=cards, **values)


@router.post("/search")
def rate_found(
    request: Request, site: TheSite, visit: WithPurpose, form: Form, q: Words = "", page: Page = 1
) -> Response:
    if cards := _save(site, visit, form, blanks=True):
        values = {"q": q, "page": page, "found": None, "more": False}
        return _unfinished(site, request, "search", visit, cards, **values)
    words = form.get("q", q)
    page = page + ("next" in form) - ("back" in form) if words == q else 1
    return site.redirect(f"/search?{urlencode({'q': words, 'page': page})}")


def _lists(
    site: Site,
    request: Request,
    visit: Participation,
    chosen: Mapping[str, Any],
    problem: str | None,
) -> Response:
    lists = {mode: visit.suggestions(mode) for mode in visit.headings}
    values = {"lists": lists, "chosen": chosen, "points": _ANSWERS, "problem": problem}
    return site.page(request, "recommendations", 422 if problem else 200, visit=visit, **values)


@router.get("/recommendations")
def recommendations(request: Request, site: TheSite, visit: Ready) -> Response:
    return _lists(site, request, visit, {}, None)


@router.post("/recommendations")
def questionnaire(request: Request, site: TheSite, visit: Ready, form: Form) -> Response:
    chosen = {name: _ANSWERS[value] for name, value in form.items() if value in _ANSWERS}
    try:
        scores = {
            mode: (chosen[f"relevance-{number}"], chosen[f"novelty-{number}"])
            for number, mode in enumerate(visit.headings)
        }
    except KeyError:
        return _lists(site, request, visit, chosen, "Please answer both questions for each list.")
    visit.answer(scores)
    return site.redirect("/thanks")


@router.get("/thanks")
def thanks(request: Request, site: TheSite, visit: Ready) -> Response:
    return site.page(request, "thanks", visit=visit, link=private_link(site, request))
