"""A user's kubeconfig, read as kubectl reads it. The client library does most of that, and this does the rest."""

import asyncio
import base64
import contextlib
import ipaddress
import json
import os
import sys
import time
import urllib.request
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlsplit

import yaml
from kubernetes.aio.client.configuration import Configuration
from kubernetes.aio.config.config_exception import ConfigException
from kubernetes.aio.config.kube_config import KubeConfigLoader, KubeConfigMerger

from kubedag_controller.resources.problems import did_you_mean

_Section = dict[str, Any]


class NotConfigured(Exception):
    pass


class Context:
    def __init__(self, name: str | None, kubeconfig: str | None) -> None:
        self._kubeconfig = kubeconfig
        with _reading():
            self._files, self.name = _merge(name, kubeconfig)
            self.namespace: str = self._section("context", self.name)[0].get("namespace") or "default"

    async def log_in(self) -> Configuration:
        """Each call reads the files and asks for credentials anew."""
        configuration = Configuration()
        with _reading():
            self._files, _ = _merge(self.name, self._kubeconfig)
            context, _ = self._section("context", self.name)
            cluster, cluster_folder = self._section("cluster", context["cluster"])
            user, folder = self._section("user", context.get("user"))
            # The library hides a plugin's prompts, and goes on without credentials if it fails.
            if plugin := user.pop("exec", None):
                user |= await _run_plugin(plugin, folder, _cluster_info(cluster, cluster_folder))
            if provider := user.pop("auth-provider", None):
                user["token"] = _provided_token(provider)
            loader = KubeConfigLoader(self._files.config, active_context=self.name, config_base_path=None)
            await loader.load_and_set(configuration)
            configuration.proxy = _proxy(configuration.host, cluster.get("proxy-url"))
            configuration.client_session_kwargs = {"headers": list(_impersonation(user))}
        return configuration

    def _section(self, kind: str, name: str | None) -> tuple[_Section, Path]:
        """With the folder that its paths start from."""
        for entry in self._files.config.value[f"{kind}s"]:
            if entry["name"] == name:
                return entry.value.get(kind) or {}, Path(entry.path).parent
        return {}, Path()


@contextlib.contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except ConfigException as error:
        raise NotConfigured(f"no usable kube context: {error}") from None
    except (OSError, yaml.YAMLError, ValueError, TypeError, LookupError, AttributeError) as error:
        raise NotConfigured(f"the kubeconfig cannot be read: {error}") from None


def _merge(context: str | None, kubeconfig: str | None) -> tuple[KubeConfigMerger, str]:
    """Missing and empty files are skipped, and the first to name a current context wins."""
    named = [kubeconfig] if kubeconfig else (os.environ.get("KUBECONFIG") or "~/.kube/config").split(os.pathsep)
    paths = [Path(name).expanduser() for name in named if name]
    files = {path: content for path in paths if path.is_file() and (content := yaml.safe_load(path.read_bytes()))}
    if not files:
        raise NotConfigured(f"no usable kube context: there is no kubeconfig at {' or '.join(map(str, paths))}")
    merger = KubeConfigMerger(os.pathsep.join(map(str, files)))
    context = context or next(filter(None, (content.get("current-context") for content in files.values())), None)
    known = [each["name"] for each in merger.config.value["contexts"]]
    if not context or context not in known:
        which = f"has no context {context!r}{did_you_mean(context, known)}" if context else "names no current context"
        raise NotConfigured(f"no usable kube context: the kubeconfig {which}")
    return merger, context


def _cluster_info(cluster: _Section, folder: Path) -> _Section:
    """What a plugin may ask to be told."""
    shared = ("server", "tls-server-name", "insecure-skip-tls-verify", "certificate-authority-data", "proxy-url")
    info = {key: cluster[key] for key in shared if key in cluster}
    if file := cluster.get("certificate-authority"):
        info["certificate-authority-data"] = base64.b64encode((folder / file).read_bytes()).decode()
    for extension in cluster.get("extensions") or ():
        if extension["name"] == "client.authentication.k8s.io/exec":
            info["config"] = extension["extension"]
    return info


async def _run_plugin(plugin: _Section, folder: Path, cluster: _Section) -> _Section:
    """The credentials that it prints, as the fields of a kubeconfig's user."""
    command = plugin["command"]
    is_interactive = plugin.get("interactiveMode") != "Never" and sys.stdin is not None and sys.stdin.isatty()
    spec = {"interactive": is_interactive} | ({"cluster": cluster} if plugin.get("provideClusterInfo") else {})
    request = {"apiVersion": plugin["apiVersion"], "kind": "ExecCredential", "spec": spec}
    env = {each["name"]: each["value"] for each in plugin.get("env") or ()}
    try:
        process = await asyncio.create_subprocess_exec(
            folder.absolute() / command if os.sep in command else command,
            *plugin.get("args") or (),
            env=os.environ | env | {"KUBERNETES_EXEC_INFO": json.dumps(request)},
            stdin=None if is_interactive else asyncio.subprocess.DEVNULL,
            stdout=asyncio.subprocess.PIPE,
        )
    except OSError as error:
        problem = f"the credential plugin {command} cannot be run: {error.strerror}"
        raise NotConfigured(f"{problem}\n{plugin.get('installHint') or ''}".strip()) from None
    output, _ = await process.communicate()
    if process.returncode:
        raise NotConfigured(f"the credential plugin {command} exited with code {process.returncode}")
    with contextlib.suppress(ValueError, LookupError, TypeError, AttributeError):
        status = json.loads(output)["status"]
        user = {"token": status["token"]} if status.get("token") else {}
        if status.get("clientCertificateData"):
            user["client-certificate-data"] = base64.b64encode(status["clientCertificateData"].encode()).decode()
            user["client-key-data"] = base64.b64encode(status["clientKeyData"].encode()).decode()
        if user:
            return user
    raise NotConfigured(f"the credential plugin {command} printed neither a token nor a certificate")


def _provided_token(provider: _Section) -> str:
    """The library would renew it without checking the issuer's certificate, and use up kubectl's refresh token."""
    if provider["name"] != "oidc":
        raise NotConfigured(f"the auth-provider {provider['name']} is retired: use the cluster's credential plugin")
    token: str = provider["config"].get("id-token", "")
    if not token or json.loads(base64.urlsafe_b64decode(token.split(".")[1] + "=="))["exp"] < time.time():
        raise NotConfigured("the OIDC token of this kube context has expired: `kubectl version` renews it")
    return token


def _impersonation(user: _Section) -> Iterator[tuple[str, str]]:
    """Without these, a context that is meant to have few rights would have all of its user's."""
    for field, header in (("as", "Impersonate-User"), ("as-uid", "Impersonate-Uid")):
        if user.get(field):
            yield header, user[field]
    yield from (("Impersonate-Group", group) for group in user.get("as-groups") or ())
    for key, values in (user.get("as-user-extra") or {}).items():
        yield from ((f"Impersonate-Extra-{quote(key, safe='')}", value) for value in values)


def _proxy(server: str, named: str | None) -> str | None:
    url, proxies = urlsplit(server), urllib.request.getproxies_environment()
    proxy = named or (None if _is_direct(url.hostname or "", url.netloc, proxies) else proxies.get(url.scheme))
    if proxy and proxy.startswith("socks"):
        raise NotConfigured("the cluster is behind a SOCKS proxy, and kubedag can only use an HTTP or HTTPS one")
    return f"http://{proxy}" if proxy and "://" not in proxy else proxy


def _is_direct(host: str, netloc: str, proxies: dict[str, str]) -> bool:
    """Unlike Python, kubectl takes no proxy to this machine, and reads address ranges in NO_PROXY."""
    for network in ("127.0.0.0/8", "::1", *proxies.get("no", "").split(",")):
        with contextlib.suppress(ValueError):
            if ipaddress.ip_address(host) in ipaddress.ip_network(network.strip(), strict=False):
                return True
    return host == "localhost" or bool(urllib.request.proxy_bypass(netloc))
