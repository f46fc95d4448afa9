"""Chromium and Firefox through their own remote protocols, with a real mouse.

Playwright switches off the back-forward cache, and drives only its own build of Firefox.
"""

import itertools
import json
import subprocess
import time
from contextlib import contextmanager, suppress

from pilot.harness import free_port, program
from websockets.sync.client import connect


class RemoteError(Exception):
    pass


def until(condition, seconds=60):
    """A page that is being replaced answers with errors for a moment."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(RemoteError, OSError):
            if found := condition():
                return found
        time.sleep(0.02)
    raise TimeoutError


class Remote:
    def __init__(self, socket):
        self.socket, self.numbers = socket, itertools.count(1)

    def call(self, method, envelope=None, **params):
        number = next(self.numbers)
        self.socket.send(
            json.dumps({"id": number, "method": method, "params": params} | (envelope or {}))
        )
        while (answer := json.loads(self.socket.recv(60))).get("id") != number:
            pass
        if "error" in answer or "exceptionDetails" in answer["result"]:
            raise RemoteError(answer)
        return answer["result"]


class Tab:
    def __init__(self, remote, root):
        self.remote, self.root = remote, root
        self.open()

    def js(self, expression):
        return json.loads(self.evaluate(f"JSON.stringify(({expression}) ?? null)"))

    def all(self, selector, attribute="innerText"):
        return self.js(f"[...document.querySelectorAll({selector!r})].map(e => e.{attribute})")

    @property
    def text(self):
        return self.js("document.body.innerText")

    @property
    def path(self):
        return self.js("location.pathname")

    @contextmanager
    def navigation(self):
        self.js("window.stale = true, addEventListener('pagehide', () => window.stale = false)")
        yield
        try:
            until(lambda: self.js("!window.stale && document.readyState == 'complete'"), 30)
        except TimeoutError:
            raise AssertionError(
                f"No page followed {self.path}: {self.all(':checked', 'name')}"
            ) from None

    def goto(self, path):
        with self.navigation():
            self.js(f"void (location.href = {self.root + path!r})")
        return self

    def go(self, steps):
        """Back, forward, or for 0 a reload."""
        with self.navigation():
            self.js(f"history.go({steps})")

    def click(self, selector, pauses=()):
        """And once more after each of the pauses, in milliseconds."""
        element = f"document.querySelector({selector!r})"
        self.activate()
        self.js(f"{element}.scrollIntoView({{block: 'center'}}), window.drawn = false")
        # The mouse hits what was last drawn.
        self.js("requestAnimationFrame(() => requestAnimationFrame(() => window.drawn = true))")
        until(lambda: self.js("window.drawn"))
        self.js("window.idle = true, addEventListener('click', () => window.idle = false)")

        def clicked():  # a tab that has just come to the front may miss the mouse
            if not self.js("window.idle"):
                return True
            box = self.js(f"{element}.getBoundingClientRect()")
            x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
            self.mouse(round(x), round(y), pauses)
            return not self.js("window.idle")

        until(clicked)

    def press(self, selector, pauses=()):
        with self.navigation():
            self.click(selector, pauses)

    def fill(self, selector, text):
        self.js(f"document.querySelector({selector!r}).value = {text!r}")


class ChromiumTab(Tab):
    def open(self):
        self.id = self.remote.call("Target.createTarget", url="about:blank")["targetId"]
        self.session = self.remote.call("Target.attachToTarget", targetId=self.id, flatten=True)

    def evaluate(self, source):
        return self.remote.call("Runtime.evaluate", self.session, expression=source)["result"][
            "value"
        ]

    def activate(self):
        self.remote.call("Target.activateTarget", targetId=self.id)

    def mouse(self, x, y, pauses):
        for count, pause in enumerate((0, *pauses), 1):
            time.sleep(pause / 1000)
            for kind in ("mousePressed", "mouseReleased"):
                event = {"type": kind, "x": x, "y": y, "button": "left", "clickCount": count}
                with suppress(RemoteError):  # the page may have gone
                    self.remote.call("Input.dispatchMouseEvent", self.session, **event)

    def close(self):
        self.remote.call("Target.closeTarget", targetId=self.id)


class FirefoxTab(Tab):
    def open(self):
        self.id = self.remote.call("browsingContext.create", type="tab")["context"]

    def evaluate(self, source):
        options = {"target": {"context": self.id}, "awaitPromise": False}
        return self.remote.call("script.evaluate", expression=source, **options)["result"]["value"]

    def activate(self):
        if self.js("document.hidden"):
            self.remote.call("browsingContext.activate", context=self.id)

    def mouse(self, x, y, pauses):
        click = [{"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp")]
        steps = [{"type": "pointerMove", "x": x, "y": y}, *click]
        for pause in pauses:
            steps += [{"type": "pause", "duration": pause}, *click]
        mouse = {"type": "pointer", "id": "mouse", "actions": steps}
        with suppress(RemoteError):  # the page may have gone
            self.remote.call("input.performActions", context=self.id, actions=[mouse])

    def close(self):
        self.remote.call("browsingContext.close", context=self.id)


@contextmanager
def launched(name, folder):
    """A function that opens a tab on a site."""
    if name == "firefox":
        port = free_port()
        command = [program("firefox-esr", "firefox"), "--headless", "--no-remote", "--profile"]
        command += [folder, f"--remote-debugging-port={port}", "about:blank"]
    else:
        command = [program("chromium", "chromium-browser", "google-chrome"), "--headless"]
        command += ["--no-sandbox", "--disable-gpu", "--disable-background-networking"]
        command += [f"--user-data-dir={folder}", "--remote-debugging-port=0", "about:blank"]

    def address():
        if name == "firefox":
            return f"ws://127.0.0.1:{port}/session"
        found = (folder / "DevToolsActivePort").read_text().split()
        return len(found) == 2 and "ws://127.0.0.1:{}{}".format(*found)

    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, **quiet) as process:
        try:
            with until(
                lambda: connect(until(address), proxy=None, ping_interval=None), 120
            ) as socket:
                remote = Remote(socket)
                if name == "firefox":
                    remote.call("session.new", capabilities={})
                yield lambda root: (FirefoxTab if name == "firefox" else ChromiumTab)(remote, root)
        finally:
            process.terminate()
