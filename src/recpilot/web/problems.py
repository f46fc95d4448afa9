"""One shape for every refusal: {"error": ...} from the API, and a page elsewhere."""

import logging
from http import HTTPStatus
from typing import Any

from fastapi.exceptions import RequestValidationError
from sqlalchemy.exc import OperationalError
from sqlalchemy.exc import TimeoutError as PoolTimeoutError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response

from recpilot.errors import InputError
from recpilot.pilot.study import NotYoursError
from recpilot.web.access import Detour
from recpilot.web.site import site_of

EXPECTED = (
    Detour,
    ClientDisconnect,
    HTTPException,
    RequestValidationError,
    InputError,
    NotYoursError,
    OperationalError,
    PoolTimeoutError,
)


async def refuse(request: Request, error: Exception) -> Response:
    site = site_of(request)
    if isinstance(error, Detour):
        return site.redirect(error.path)
    status, text = _explain(error)
    text = text.encode(errors="replace").decode()  # it may quote half a surrogate pair
    if request.scope["path"].startswith(site.api_paths):
        response: Response = JSONResponse({"error": text}, status)
    else:
        phrase = HTTPStatus(status).phrase
        text = "" if text == phrase else text
        heading = "There is no such page" if status == 404 else "That did not work"
        response = site.page(request, "message", status, heading=heading, text=text)
    response.headers.update(getattr(error, "headers", None) or {})
    return response


def _explain(error: Exception) -> tuple[int, str]:
    if isinstance(error, HTTPException):
        return error.status_code, error.detail
    if isinstance(error, ClientDisconnect):
        return 400, "The request broke off."
    if isinstance(error, RequestValidationError):
        if isinstance(error.body, bytes):  # FastAPI parses only what is declared as JSON
            return 422, "Send the body as JSON, with 'Content-Type: application/json'."
        return 422, "; ".join(_fault(fault, error.body) for fault in error.errors()[:5])
    if isinstance(error, InputError | NotYoursError):
        return 422 if isinstance(error, InputError) else 403, str(error)
    logging.getLogger(__name__).error("The database failed: %s", error)
    return 503, "The database is not available. Try again shortly."


def _fault(fault: dict[str, Any], body: object) -> str:
    """Pydantic's complaint, placed in the request as its sender wrote it."""
    if fault["type"] == "json_invalid":
        return f"The body is not valid JSON: {fault['ctx']['error']}"
    path, entry = list(fault["loc"]), ""
    if len(path) > 1 and path[0] in ("body", "query"):
        del path[0]
    if path and isinstance(path[0], int):
        place = path.pop(0) + 1  # a single rating was checked as a list of one
        if isinstance(body, list) and len(body) > 1:
            entry = f"Entry {place} of {len(body)}"
    where = ", ".join(filter(None, [entry, ".".join(map(str, path))]))
    return f"{where or 'body'}: {fault['msg']}"
