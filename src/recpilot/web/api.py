"""The JSON API. `guard` has checked the key before a request gets here.

Lists are made on the event loop: that takes less time than handing them to a thread.
"""

from typing import Annotated, Any

from fastapi import APIRouter, Body, Query, Request, Response
from pydantic import ValidationError
from pydantic_core import to_json
from starlette.exceptions import HTTPException

from recpilot.frozen import explain
from recpilot.pilot.advising import Entry, Question, source_of
from recpilot.pilot.models import MOST_SIMILAR
from recpilot.pilot.store import Rating
from recpilot.pilot.study import Pilot
from recpilot.web import shapes
from recpilot.web.site import Site, site_of

router = APIRouter(prefix="/api")
_REFUSALS = {
    400: "The body cannot be read",
    401: "The key is missing or wrong",
    403: "The user is a participant of the study",
    404: "The item is unknown",
    422: "The request is not valid",
    429: "Too many requests: wait for Retry-After seconds",
    503: "The database cannot be reached: try again",
}
_KEYED: dict[str, Any] = {
    "openapi_extra": {"security": [{"key": []}]},
    "responses": {s: {"model": shapes.Problem, "description": d} for s, d in _REFUSALS.items()},
}
_USER_QUERY = [
    {"name": name, "in": "query", "required": name == "user", "schema": schema}
    for name, schema in shapes.UserQuery.model_json_schema()["properties"].items()
]


@router.get(
    "/recommendations",
    response_model=shapes.Recommendations,
    responses=_KEYED["responses"],
    openapi_extra=_KEYED["openapi_extra"] | {"parameters": _USER_QUERY},
)
async def recommend_for_user(request: Request) -> Response:
    """The best items that a user has not rated. An unknown user gets a fallback."""
    try:  # FastAPI's own reading of a query takes longer than making the list
        query = shapes.UserQuery.model_validate(dict(request.query_params.multi_items()))
    except ValidationError as error:
        raise explain(error) from None
    return await _recommend(site_of(request), Question(query.user, {}, query.mode, query.n))


@router.post("/recommendations", response_model=shapes.Recommendations, **_KEYED)
async def recommend_for_history(request: Request, body: shapes.Question) -> Response:
    """The best items for an anonymous history, or for a user with this session's ratings."""
    return await _recommend(site_of(request), Question(body.user, body.history, body.mode, body.n))


@router.get("/health")
async def health() -> shapes.Health:
    """Whether the server is up. It needs no key, and says nothing of the study."""
    return {"status": "ok"}


@router.post("/ratings", **_KEYED)
def add_ratings(request: Request, ratings: Annotated[shapes.NewRatings, Body()]) -> shapes.Stored:
    """Store one rating or a list, all or none. It is safe to send them again."""
    pilot = site_of(request).pilot
    first = pilot.settings.modes[0].name
    rows = [Rating(r.user, r.item, r.mode or first, r.rating, r.time) for r in ratings]
    return {"received": len(rows), "stored": pilot.add_ratings(rows)}


@router.delete("/ratings", status_code=204, **_KEYED)
def delete_ratings(request: Request, user: Annotated[shapes.Text, Query()]) -> None:
    """Delete all of a user's ratings."""
    site_of(request).pilot.forget(user)


@router.get("/similar", **_KEYED)
async def similar_items(
    request: Request,
    item: Annotated[shapes.Text, Query()],
    n: Annotated[int, Query(ge=1, le=MOST_SIMILAR)] = 10,
) -> shapes.ItemList:
    """Items that are rated alike, filled up from the item's category."""
    pilot = site_of(request).pilot
    entries = pilot.adviser.similar(item, n)
    if entries is None:
        raise HTTPException(404, "This item is not in the catalogue, and the model has no rating.")
    return _listed(pilot, entries)


@router.get("/status", **_KEYED)
async def status(request: Request) -> shapes.Status:
    """The modes, the scale, and how fresh the model is."""
    live = site_of(request).pilot.live
    return {
        "modes": list(live.modes),
        "scale": (live.settings.scale.low, live.settings.scale.high),
        "fitted_ratings": len(live.state.ratings or ()),
        "waiting_users": len(live.state.changes),
        "refreshing": live.refreshing,
        "refreshes": live.refreshes,
    }


async def _recommend(site: Site, question: Question) -> Response:
    site.pilot.refuse_participant(question.person)
    site.pilot.adviser.check(question.mode, question.recent.values())
    entries, mode, probabilities = await site.lists.ask(question)
    answer = {**_listed(site.pilot, entries), "mode": mode, "mode_probabilities": probabilities}
    return Response(to_json(answer), media_type="application/json")


def _listed(pilot: Pilot, entries: list[Entry]) -> shapes.ItemList:
    title = pilot.shelf.title
    return {
        "source": source_of(entries),
        "items": [
            {"item": item, "title": title(item), "score": score, "source": source}
            for item, score, source in entries
        ],
    }
