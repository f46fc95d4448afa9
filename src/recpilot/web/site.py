"""What all pages share: the study, its address, cookies, limits and templates."""

import hashlib
import json
import secrets
from datetime import UTC, datetime
from typing import Any
from urllib.parse import SplitResult, urlsplit

from jinja2 import Environment, PackageLoader, StrictUndefined
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from recpilot.errors import InputError
from recpilot.pilot.study import Pilot
from recpilot.web.batching import Batcher
from recpilot.web.keys import Keys
from recpilot.web.rate_limits import TokenBucket

_TEMPLATES = Environment(
    loader=PackageLoader("recpilot.web"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters["number"] = "{:,}".format
_TEMPLATES.filters["moment"] = lambda time: (
    f"{datetime.fromtimestamp(time, UTC):%Y-%m-%d %H:%M} UTC"
)


def parse_public_url(text: str) -> SplitResult:
    try:
        url = urlsplit(text.rstrip("/"))
        sound = url.port != 0 and url.hostname and url.scheme in ("http", "https")
    except ValueError:
        sound = False
    if not sound or set(text) & set("?#@;% ") or not text.isascii() or "//" in url.path:
        raise InputError("--public-url should read https://host or https://host/path, in ASCII.")
    return url


def same(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(errors="replace"), secret.encode())


def address(request: Request) -> str:
    """Behind a trusted proxy, uvicorn has put the visitor's address here."""
    return request.client.host if request.client else ""


class Site:
    def __init__(self, pilot: Pilot, keys: Keys, public: SplitResult | None) -> None:
        self.pilot = pilot
        self.keys = keys
        self.public = public
        self.prefix = public.path if public else ""
        self.api_paths = "/api/", f"{self.prefix}/api/"
        self.sessions: dict[str, float] = {}  # the organiser's, with the time at which each ends
        self.lists = Batcher(pilot.ranker.recommend_many)
        limits = pilot.settings.limits
        self.joins = TokenBucket(limits.joins_per_hour, 3600)
        self.visits = TokenBucket(limits.visits_per_minute, 60)
        self.pages = TokenBucket(limits.pages_per_minute, 60)
        self.failures = TokenBucket(limits.failures_per_minute, 60)
        self.api_calls = TokenBucket(limits.api_calls_per_second, 1)

    def link(self, request: Request, path: str) -> str:
        """An address to pass on."""
        origin = self.public or request.url
        return f"{origin.scheme}://{origin.netloc}{self.prefix}{path}"

    def cookie(self, request: Request, name: str) -> str:
        # Browsers share cookies among the ports of a host, so each study has names of its own.
        return request.cookies.get(f"recpilot_{self.pilot.id}_{name}", "")

    def set_cookie(self, request: Request, response: Response, name: str, value: str) -> None:
        """An empty value removes it. It lasts until the browser closes."""
        response.set_cookie(
            f"recpilot_{self.pilot.id}_{name}",
            value,
            max_age=None if value else 0,
            path=self.prefix or "/",
            secure=(self.public or request.url).scheme == "https",
            httponly=True,
            samesite="lax",
        )

    def form_token(self, request: Request, browser: str) -> str:
        """Tied to who is signed in, so a tab left open cannot write as the next person.

        Forms give modes by their place, so it is tied to their order too.
        """
        tied = browser, self.cookie(request, "participant"), self.pilot.settings.mode_names
        return hashlib.sha256(json.dumps(tied).encode()).hexdigest()

    def page(self, request: Request, name: str, status: int = 200, /, **values: Any) -> Response:
        known = self.cookie(request, "browser")
        browser = known or secrets.token_urlsafe(24)
        shared = {
            "root": self.prefix,
            "csrf": self.form_token(request, browser),
            "settings": self.pilot.settings,
            "minimum": self.pilot.minimum,
            "generated": self.pilot.generated,
            "visit": None,
            "problem": None,
            "here": name,
        }
        html = _TEMPLATES.get_template(f"{name}.html").render(shared | values)
        response = HTMLResponse(html, status)
        if not known:
            self.set_cookie(request, response, "browser", browser)
        return response

    def redirect(self, path: str) -> Response:
        return RedirectResponse(self.prefix + path, 303)


def site_of(request: Request) -> Site:
    site: Site = request.app.state.site
    return site
