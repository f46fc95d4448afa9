"""What every request passes first: the host's name, the API's key, and the safety headers."""

from collections.abc import Collection

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from recpilot.web.problems import refuse
from recpilot.web.site import Site, address, same

_OPEN = ("/api/health", "/api/openapi.json")
_HEADERS = {
    b"content-security-policy": b"default-src 'none'; style-src 'self'; img-src data:; "
    b"form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    b"x-content-type-options": b"nosniff",
    b"referrer-policy": b"same-origin",
    b"cache-control": b"no-store",
}


class Guard:
    """`hosts` are the names that the server answers to, or None for any."""

    def __init__(self, app: ASGIApp, site: Site, hosts: Collection[str] | None) -> None:
        self.app = app
        self.site = site
        self.hosts = hosts

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)

        # Routes then match whether or not the proxy takes the prefix off.
        scope["root_path"] = self.site.prefix

        async def send_safely(message: Message) -> None:
            if message["type"] == "http.response.start":
                own = dict(message["headers"])
                message["headers"] += [entry for entry in _HEADERS.items() if entry[0] not in own]
            await send(message)

        try:
            self._admit(scope)
        except HTTPException as refusal:
            return await (await refuse(Request(scope), refusal))(scope, receive, send_safely)
        await self.app(scope, receive, send_safely)

    def _admit(self, scope: Scope) -> None:
        headers = dict(scope["headers"])
        host = headers.get(b"host", b"").decode("latin-1").lower()
        name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
        # A page elsewhere could otherwise point its own name at this machine, and read the site.
        if self.hosts is not None and name not in self.hosts:
            raise HTTPException(400, "The server does not know this name. Set --public-url.")
        path = scope["path"]
        if path.startswith(self.site.api_paths) and path[path.rindex("/api/") :] not in _OPEN:
            scheme, _, key = headers.get(b"authorization", b"").decode("latin-1").partition(" ")
            if scheme.lower() != "bearer" or not same(key, self.site.keys.api_key):
                self.site.failures.spend(address(Request(scope)))
                message = "Send the API key as 'Authorization: Bearer KEY'."
                raise HTTPException(401, message, {"WWW-Authenticate": "Bearer"})
            self.site.api_calls.spend("")
