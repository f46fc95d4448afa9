"""What all pages share: the study, its address, cookies, limits and templates."""

import asyncio
import hashlib
import hmac
import json
import secrets
from collections.abc import Sequence
from datetime import UTC, datetime
from functools import cached_property
from ipaddress import ip_address
from typing import Any
from urllib.parse import SplitResult, urlsplit

from jinja2 import Environment, PackageLoader, StrictUndefined
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from recpilot.errors import InputError
from recpilot.pilot.study import Pilot
from recpilot.service.live_test import ServedList
from recpilot.web.batching import Batcher
from recpilot.web.keys import Keys
from recpilot.web.notices import NOTICES
from recpilot.web.rate_limits import TokenBucket


def short_key(name: str) -> str:
    """Stands for an item or a mode in an address or a field's name."""
    return hashlib.sha256(name.encode()).hexdigest()[:12]


_TEMPLATES = Environment(
    loader=PackageLoader("recpilot.web"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters["key"] = short_key
_TEMPLATES.filters["number"] = "{:,}".format
_TEMPLATES.filters["moment"] = lambda time: (
    f"{datetime.fromtimestamp(time, UTC):%Y-%m-%d %H:%M} UTC"
)


def render(name: str, /, **values: Any) -> str:
    return _TEMPLATES.get_template(f"{name}.html").render(values)


def is_loopback_name(host: str) -> bool:
    try:
        return ip_address(host).is_loopback or ip_address(host).is_unspecified
    except ValueError:
        return host.rpartition(".")[2] == "localhost"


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
        self.salt = secrets.token_hex(16)  # so that the API's key gives no private token away
        self.sessions: dict[str, float] = {}  # the organiser's, with the time at which each ends
        self.lists = Batcher(pilot.ranker.recommend_many)
        self.served = Batcher(self._record)
        limits = pilot.settings.limits
        self.joins = TokenBucket(limits.joins_per_hour, 3600)
        self.visits = TokenBucket(limits.visits_per_minute, 60)
        self.pages = TokenBucket(limits.pages_per_minute, 60)
        self.failures = TokenBucket(limits.failures_per_minute, 60)
        self.api_calls = TokenBucket(limits.api_calls_per_second, 1)

    def _record(self, served: Sequence[ServedList]) -> list[asyncio.Future[None]]:
        """One commit for all, off the event loop."""
        loop = asyncio.get_running_loop()
        return [loop.run_in_executor(None, self.pilot.record_lists, served)] * len(served)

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

    def form_token(self, browser: str) -> str:
        return hashlib.sha256(browser.encode()).hexdigest()

    def signed(self, *values: object) -> str:
        """A hash that no visitor can make or see through."""
        return hmac.new(
            self.keys.api_key.encode(), json.dumps(values).encode(), "sha256"
        ).hexdigest()

    def headings_key(self, headings: dict[str, str]) -> str:
        return short_key(json.dumps(headings, sort_keys=True))

    @cached_property
    def items_by_key(self) -> dict[str, str]:
        return {short_key(item): item for item in self.pilot.catalog.items}

    def page(self, request: Request, name: str, status: int = 200, /, **values: Any) -> Response:
        known = self.cookie(request, "browser")
        browser = known or secrets.token_urlsafe(24)
        notice = NOTICES.get(request.query_params.get("notice", ""))
        shared = {
            "root": self.prefix,
            "csrf": self.form_token(browser),
            "page_id": secrets.token_urlsafe(12),
            "headings_key": self.headings_key,
            "settings": self.pilot.settings,
            "minimum": self.pilot.minimum,
            "generated": self.pilot.generated,
            "closed": self.pilot.closed,
            "testing": self.pilot.test is not None,
            "visit": None,
            "saves": False,  # whether the tabs send the page's form
            "notice": notice,
            "here": name,
        }
        html = render(name, **shared | values)
        response = HTMLResponse(html, max(status, notice.status if notice else 0))
        if not known:
            self.set_cookie(request, response, "browser", browser)
        return response

    def redirect(self, path: str, notice: str | None = None) -> Response:
        query = f"{'&' if '?' in path else '?'}notice={notice}" if notice else ""
        return RedirectResponse(self.prefix + path + query, 303)


def site_of(request: Request) -> Site:
    site: Site = request.app.state.site
    return site
