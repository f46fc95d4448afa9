"""One shape for every refusal: {"error": ...} from the API, and a page elsewhere."""

import logging
from http import HTTPStatus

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
        faults = error.errors()[:5]
        return 422, "; ".join(
            f"{'.'.join(map(str, f['loc'])) or 'body'}: {f['msg']}" for f in faults
        )
    if isinstance(error, InputError | NotYoursError):
        return 422 if isinstance(error, InputError) else 403, str(error)
    logging.getLogger(__name__).error("The database failed: %s", error)
    return 503, "The database is not available. Try again shortly."
