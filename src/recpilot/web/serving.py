"""Listen on a port, and run the application until told to stop."""

import gc
import ipaddress
import os
import socket
from urllib.parse import SplitResult

import uvicorn
from threadpoolctl import threadpool_limits

from recpilot.errors import InputError
from recpilot.pilot.keys import Keys
from recpilot.pilot.study import Pilot
from recpilot.web.app import LOOPBACK, create_app


def listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        raise InputError(f"Cannot listen on {host}, port {port}: {error.strerror}.") from None


def is_loopback(listener: socket.socket) -> bool:
    return ipaddress.ip_address(listener.getsockname()[0]).is_loopback


def local_url(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    if ipaddress.ip_address(host).is_unspecified:
        host = "localhost"
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def run(pilot: Pilot, keys: Keys, listener: socket.socket, public: SplitResult | None) -> None:
    hosts = (*LOOPBACK, listener.getsockname()[0]) if is_loopback(listener) else None
    config = uvicorn.Config(
        create_app(pilot, keys, public, hosts),
        log_level="warning",
        access_log=False,  # it would hold participants' addresses and private links
        server_header=False,
        ws="none",
        forwarded_allow_ips=os.environ.get("FORWARDED_ALLOW_IPS", "127.0.0.1,::1"),
        timeout_graceful_shutdown=5,
    )
    gc.freeze()  # a full collection would go through every library, while requests wait
    with threadpool_limits(1):
        uvicorn.Server(config).run([listener])
