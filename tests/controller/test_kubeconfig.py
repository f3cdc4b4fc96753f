"""What kubectl does with a kubeconfig and the client library does not."""

import base64
import json
import ssl
import subprocess

import pytest
from aiohttp import web

from kubedag_controller.cluster.api import Kube
from kubedag_controller.cluster.kubeconfig import Context, NotConfigured
from kubedag_controller.server.app import serving

PLUGIN = {"apiVersion": "client.authentication.k8s.io/v1", "command": "./plugin"}


@pytest.fixture
def kubeconfig(tmp_path):
    def write(user, script="", **cluster):
        (tmp_path / "plugin").write_text(f"#!/bin/sh\ncd {tmp_path}\n{script}")
        (tmp_path / "plugin").chmod(0o700)
        content = {
            "current-context": "it",
            "contexts": [{"name": "it", "context": {"cluster": "it", "user": "it"}}],
            "clusters": [{"name": "it", "cluster": {"server": "http://127.0.0.1"} | cluster}],
            "users": [{"name": "it", "user": user}],
        }
        (tmp_path / "config").write_text(json.dumps(content))
        return str(tmp_path / "config")

    return write


def oidc(expiry):
    # This name puts an underscore in the token, which plain base64 does not have.
    claims = base64.urlsafe_b64encode(json.dumps({"name": "??????", "exp": expiry}).encode()).decode().rstrip("=")
    return {"auth-provider": {"name": "oidc", "config": {"id-token": f"a.{claims}.c", "refresh-token": "r"}}}


async def test_a_plugin_is_asked_again_for_a_token_and_certificate_that_are_refused(kubeconfig, tmp_path, monkeypatch):
    for name in ("server", "old", "new"):
        key, certificate = tmp_path / f"{name}.key", tmp_path / f"{name}.crt"
        command = ["openssl", "req", "-x509", "-nodes", "-newkey", "ed25519", "-subj", f"/CN={name}"]
        subprocess.run([*command, "-keyout", key, "-out", certificate], check=True, capture_output=True)
        status = {"token": name, "expirationTimestamp": "2999-01-01T00:00:00Z"}
        status |= {"clientCertificateData": certificate.read_text(), "clientKeyData": key.read_text()}
        (tmp_path / name).write_text(json.dumps({"status": status}))
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "server.crt", tmp_path / "server.key")
    tls.load_verify_locations(cadata=(tmp_path / "old.crt").read_text() + (tmp_path / "new.crt").read_text())
    tls.verify_mode = ssl.CERT_REQUIRED
    (tmp_path / "netrc").write_text("default login anonymous password none")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))

    async def answer(request):
        seen = [request.headers["Authorization"], request.get_extra_info("peercert")["subject"][0][0][1]]
        seen += [request.headers["Impersonate-User"], *request.headers.getall("Impersonate-Group")]
        return web.json_response(seen, status=401 if "old" in seen else 200)

    async with serving([web.get("/", answer)], host="127.0.0.1", port=0, tls=tls) as port:
        user = {"exec": PLUGIN | {"provideClusterInfo": True}, "as": "ada", "as-groups": ["a", "b"]}
        cluster = {"server": f"https://127.0.0.1:{port}", "tls-server-name": "server"}
        script = 'echo "$KUBERNETES_EXEC_INFO" >told; cat old; cp new old'
        kube = await Kube.from_kubeconfig(
            None, kubeconfig(user, script, **cluster, **{"certificate-authority": "server.crt"})
        )
        reply = await kube.call("GET", "/")
        await kube.close()
    assert reply == ["Bearer new", "new", "ada", "a", "b"]
    authority = base64.b64encode((tmp_path / "server.crt").read_bytes()).decode()
    told = json.loads((tmp_path / "told").read_text())["spec"]["cluster"]
    assert told == cluster | {"certificate-authority-data": authority}


@pytest.mark.parametrize(
    ("user", "script", "message"),
    [
        ({"exec": PLUGIN}, "echo open this page >&2; exit 3", "./plugin exited with code 3"),
        ({"exec": PLUGIN}, "echo {}", "neither a token nor a certificate"),
        ({"exec": PLUGIN | {"command": "./absent", "installHint": "get it"}}, "", "cannot be run: No such.*\nget it"),
        (oidc(1), "", "`kubectl version` renews it"),
    ],
)
async def test_a_login_that_fails_says_why(kubeconfig, capfd, user, script, message):
    with pytest.raises(NotConfigured, match=message):
        await Context(None, kubeconfig(user, script)).log_in()
    assert ("open this page" in capfd.readouterr().err) == ("open this page" in script)


async def test_a_token_that_kubectl_has_renewed_is_taken_up(kubeconfig):
    context, user = Context(None, kubeconfig(oidc(1))), oidc(2**40)
    kubeconfig(user)
    assert (await context.log_in()).api_key["BearerToken"] == f"Bearer {user['auth-provider']['config']['id-token']}"


@pytest.mark.parametrize(
    ("host", "named", "proxy"),
    [
        ("api.example", None, "http://proxy.example:3128"),
        ("api.inner.example", None, None),
        ("192.0.2.7:6443", None, None),
        ("127.0.0.1:6443", None, None),
        ("[::1]:6443", None, None),
        ("localhost", "http://own.example", "http://own.example"),
    ],
)
async def test_the_proxy_is_the_one_that_kubectl_would_choose(kubeconfig, monkeypatch, host, named, proxy):
    monkeypatch.setenv("https_proxy", "proxy.example:3128")
    monkeypatch.setenv("no_proxy", ".inner.example, 192.0.2.0/24")
    file = kubeconfig({"token": "t"}, server=f"https://{host}", **({"proxy-url": named} if named else {}))
    assert (await Context(None, file).log_in()).proxy == proxy
