"""The guide's own nginx recipe, with HTTPS, on loopback."""

import re
import socket
import ssl
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import httpx
from pilot.harness import BEARER, Person, free_port, program, served

GUIDE = Path(__file__).parents[2] / "docs" / "pilot.md"


@contextmanager
def nginx(folder, port, upstream):
    recipe = re.search(r"```nginx\n(.*?)```", GUIDE.read_text("utf-8"), re.DOTALL)[1]
    recipe = recipe.replace("443", f"127.0.0.1:{port}").replace("127.0.0.1:8000", upstream)
    recipe = recipe.replace("/etc/ssl/pilot", str(folder))
    kinds = "client_body", "proxy", "fastcgi", "uwsgi", "scgi"
    temporary = "".join(f"{kind}_temp_path {kind};" for kind in kinds)
    head = "daemon off; master_process off; pid nginx.pid; events {}"
    (folder / "nginx.conf").write_text(f"{head} http {{ access_log off; {temporary} {recipe} }}")
    command = [program("nginx"), "-p", folder, "-c", "nginx.conf", "-e", "stderr"]
    with subprocess.Popen(command) as process:
        try:
            while process.poll() is None:
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.02)
            yield
        finally:
            process.terminate()


def test_links_cookies_and_limits_behind_a_proxy(tmp_path):
    program("nginx")
    request = "req -x509 -newkey rsa:2048 -nodes -keyout privkey.pem -out fullchain.pem"
    names = "-subj /CN=pilot -addext subjectAltName=IP:127.0.0.1"
    openssl = [program("openssl"), *request.split(), *names.split()]
    subprocess.run(openssl, cwd=tmp_path, check=True, capture_output=True)
    trust = ssl.create_default_context(cafile=tmp_path / "fullchain.pem")
    (tmp_path / "i.csv").write_text("item,title\n" + "".join(f"i{n},T {n}\n" for n in range(30)))
    (tmp_path / "s.toml").write_text("minimum = 10\n[limits]\njoins_per_hour = 2")
    port = free_port()
    public = f"https://127.0.0.1:{port}/pilot"

    def visitor(address, **headers):
        transport = httpx.HTTPTransport(verify=trust, local_address=address)
        return Person(httpx.Client(transport=transport, headers=headers, timeout=60), public)

    arguments = "--items", "i.csv", "--config", "s.toml", "--public-url", public
    with (
        served(tmp_path, *arguments) as server,
        nginx(tmp_path, port, httpx.URL(server.url).netloc.decode()),
    ):
        person = visitor("127.0.0.2", Origin=f"https://127.0.0.1:{port}").join()
        assert person.link.startswith(f"{public}/return/")
        assert str(person.rate().url).startswith(f"{public}/rate?")
        text = person.page.text + person.tab("/me").page.text
        for path in set(re.findall(r'href="(/[^"]*)"', text)):
            person.client.get(
                f"https://127.0.0.1:{port}{path}", follow_redirects=True
            ).raise_for_status()
        assert set(re.findall(r'action="(/\w+)', text)) == {"/pilot"}
        cookies = list(person.client.cookies.jar)
        assert [(c.secure, c.path, c.has_nonstandard_attr("HttpOnly")) for c in cookies] == [
            (True, "/pilot", True)
        ] * 2

        elsewhere, path = visitor("127.0.0.3"), person.link.removeprefix(public)
        elsewhere.get(path)
        assert "<strong>10</strong> items" in elsewhere.post(path).text

        # The limit follows the visitor's address: not the proxy's, nor one that they claim.
        visitor("127.0.0.2").join()
        third = visitor("127.0.0.2", **{"X-Forwarded-For": "127.0.0.9"})
        third.get("/")
        assert third.post("/join", {"consent": "yes"}).status_code == 429
        assert visitor("127.0.0.4").join().page.status_code == 200

        assert f'href="{public}/"' in elsewhere.sign_in().page.text
        assert elsewhere.get("/api/status").status_code == 401
        assert elsewhere.client.get(f"{public}/api/status", headers=BEARER).status_code == 200
        assert elsewhere.get("/api/openapi.json").json()["servers"] == [{"url": "/pilot"}]
