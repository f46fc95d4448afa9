"""The pages with cards to rate: sets, search, one's own ratings, and what is unfinished."""

from collections.abc import Iterable, Mapping
from typing import Annotated, Any
from urllib.parse import unquote, urlencode

from fastapi import APIRouter, Query, Request, Response
from pydantic import TypeAdapter

from recpilot.pilot.cards import Card, Reply
from recpilot.pilot.participation import Participation
from recpilot.pilot.study import Pilot
from recpilot.service.settings import LARGEST_SET
from recpilot.web.access import Detour, OwnForm, Rater, TheSite, WithPurpose
from recpilot.web.site import Site, short_key

router = APIRouter()
Words = Annotated[str, Query(max_length=200)]
Page = Annotated[int, Query(ge=1, le=1_000_000)]
ItemKeys = Annotated[str, Query(alias="set", max_length=2000)]
_TABS = ("/rate", "/search", "/ratings", "/recommendations", "/me", "/finish")
_CARD = TypeAdapter(Card)


def _replies(pilot: Pilot, form: Mapping[str, str]) -> list[Reply]:
    """Fields are named by their item and mode, so that none can pass for another's."""
    points, replies = pilot.settings.scale.points, []
    try:
        for item in (unquote(value) for name, value in form.items() if name.startswith("item-")):
            key = short_key(pilot.catalog.items[item].id)
            shown = _CARD.validate_json(form.get(f"shown-{key}", "[]"))
            ratings = dict(shown.ratings)
            for mode in pilot.settings.mode_names:
                if label := form.get(f"rating-{key}-{short_key(mode)}"):
                    ratings[mode] = points[label]
                elif label is not None:  # "Clear"
                    ratings.pop(mode, None)
            sent = Card(ratings, f"unseen-{key}" in form)
            replies.append(Reply(item, shown, sent, f"remove-{key}" in form))
    except (KeyError, ValueError):
        raise Detour("/notice", "changed") from None
    return replies


def _save(
    site: Site, visit: Participation, form: Mapping[str, str], then: str, *, whole: bool = False
) -> Response:
    """Go on to the tab that was pressed or to `then`, by way of any card that is not finished.

    `whole` asks about blank cards too.
    """
    replies, saving = _replies(site.pilot, form), not form.keys() & {"go", "find"}
    page, purpose = form.get("page", ""), form.get("headings", "")
    site.pilot.respond(
        visit.participant.person,
        page,
        replies,
        confirms=saving,
        shown_under=lambda headings: site.headings_key(headings) == purpose,
    )
    now = Participation(site.pilot, visit.participant)
    unfinished = [
        reply.item
        for reply in replies
        if (reply.item in now.drafts and (saving or now.drafts[reply.item] != reply.shown))
        or (whole and saving and reply.item not in now.saved)
    ]
    then = within_site(form.get("go", then))
    if unfinished and not site.pilot.closed:
        return site.redirect(f"/finish?{urlencode({'set': _address(unfinished), 'then': then})}")
    return site.redirect(then)


def within_site(path: str) -> str:
    return path if path.partition("?")[0] in _TABS else "/rate"


def _address(items: Iterable[str]) -> str:
    return ".".join(map(short_key, items))


def _addressed(site: Site, keys: str) -> list[str]:
    known = (site.items_by_key.get(key) for key in dict.fromkeys(keys.split(".")))
    return [item for item in known if item][:LARGEST_SET]


def _page(
    site: Site, request: Request, name: str, visit: Participation, ids: list[str], **values: Any
) -> Response:
    items = [site.pilot.catalog.items[item] for item in ids]
    return site.page(request, name, visit=visit, items=items, saves=True, **values)


def _turned(form: Mapping[str, str], page: int) -> int:
    return max(page + ("next" in form) - ("back" in form), 1)


@router.get("/rate")
def show_set(request: Request, site: TheSite, visit: Rater, keys: ItemKeys = "") -> Response:
    """Each set has an address of its own, so that Back returns to it."""
    if site.pilot.settings.browse == "search":
        return site.redirect("/search")
    items = _addressed(site, keys)
    if not items and visit.next_set:
        return site.redirect(f"/rate?set={_address(visit.next_set)}")
    return _page(site, request, "rate", visit, items)


@router.post("/rate")
def rate_set(site: TheSite, form: OwnForm, visit: WithPurpose) -> Response:
    return _save(site, visit, form, "/rate", whole=True)


@router.get("/finish")
def show_unfinished(
    request: Request, site: TheSite, visit: Rater, keys: ItemKeys = "", then: str = "/rate"
) -> Response:
    if not keys and visit.drafts:
        return site.redirect(f"/finish?set={_address(list(visit.drafts)[:LARGEST_SET])}")
    if not (items := _addressed(site, keys)):
        return site.redirect("/rate")
    left = sum(item in visit.drafts or item not in visit.saved for item in items)
    return _page(site, request, "finish", visit, items, left=left, then=then)


@router.post("/finish")
def finish(site: TheSite, form: OwnForm, visit: WithPurpose) -> Response:
    return _save(site, visit, form, form.get("then", ""))


@router.get("/search")
def search(
    request: Request, site: TheSite, visit: Rater, q: Words = "", page: Page = 1
) -> Response:
    if site.pilot.settings.browse == "sets":
        return site.redirect("/rate")
    found, size = site.pilot.search.search(q), site.pilot.settings.set_size
    items = [item.id for item in found[(page - 1) * size : page * size]]
    values = {"q": q, "page": page, "found": len(found), "more": len(found) > page * size}
    return _page(site, request, "search", visit, items, **values)


@router.post("/search")
def rate_found(
    site: TheSite, form: OwnForm, visit: WithPurpose, q: Words = "", page: Page = 1
) -> Response:
    words = form.get("q", q)
    query = urlencode({"q": words, "page": _turned(form, page) if words == q else 1})
    if form.get("go") == "/search":  # this page's own tab keeps what was typed
        form["go"] += f"?{query}"
    return _save(site, visit, form, f"/search?{query}")


@router.get("/ratings")
def own_ratings(request: Request, site: TheSite, visit: WithPurpose, page: Page = 1) -> Response:
    catalog, size = site.pilot.catalog, 2 * site.pilot.settings.set_size
    own = sorted(
        visit.saved.keys() & catalog.items.keys(),
        key=lambda item: (item not in visit.rated, catalog.title(item).casefold(), item),
    )
    page = min(page, max(-(-len(own) // size), 1))  # the last may have just been emptied
    values = {"page": page, "more": len(own) > page * size}
    return _page(site, request, "ratings", visit, own[(page - 1) * size : page * size], **values)


@router.post("/ratings")
def change_ratings(site: TheSite, form: OwnForm, visit: WithPurpose, page: Page = 1) -> Response:
    return _save(site, visit, form, f"/ratings?page={_turned(form, page)}&notice=saved")
