"""Which files never leave the user's machine."""

import functools
import os
import re
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Final

from kubedag_cli.source.ignoring import glob_rules, is_git_ignored
from kubedag_cli.source.layouts import Project

ENV_FILE: Final = "it is a .env file. Give tasks its values as Variables, Connections or a Secret"
KEY: Final = "it holds a key or credentials. Put those in a Connection or a Secret"
IGNORED: Final = "Git ignores it. If it belongs to the project, take it out of .gitignore or `git add --force` it"
EXCLUDED: Final = "[tool.kubedag] excludes it"

_ENV_NAMES: Final = (".env", ".env.*", ".env-*", ".env_*", "*.env", ".envrc")
_KEY_NAMES: Final = (
    *("id_rsa", "id_dsa", "id_ecdsa", "id_ed25519", "*.key", "*.p8", "*.p12", "*.pfx", "*.ppk", "*.jks"),
    *("*.keystore", "*.keytab", ".netrc", ".pgpass", ".pypirc", ".git-credentials", "credentials", "kubeconfig"),
    *("credentials.json", "client_secret*.json", "*.tfstate", "airflow.cfg", "airflow.db", "airflow_settings.yaml"),
    *("secrets.json", "secrets.yaml", "secrets.yml", "secrets.toml"),
)
_KEY_HEADER: Final = rb"-----BEGIN [A-Z0-9 ]*PRIVATE KEY( BLOCK)?-----"
# Code may well name the header, to check or build a key that it gets from elsewhere.
_KEY_IN_CODE: Final = re.compile(_KEY_HEADER + rb".{0,200}?[A-Za-z0-9+/]{40}", re.DOTALL)
_KEY_IN_DATA: Final = re.compile(
    _KEY_HEADER + rb"|PuTTY-User-Key-File-|client-key-data:|aws_secret_access_key *= *\w{20}"
)
_GOOGLE_KEY: Final = (
    re.compile(rb'"(service_account|authorized_user)"'),
    re.compile(rb'"(private_key|refresh_token)"'),
)
_CONNECTIONS: Final = (
    re.compile(rb"""conn_type["']?\s*:"""),
    re.compile(rb"""password["']?[ \t]*:[ \t]*(?!null\b)["']?[^\s"'{$]"""),
)
"""As `airflow connections export` writes them, often into a folder that is shared with Airflow's container."""
_URI_WITH_PASSWORD: Final = re.compile(rb"""://[^\s"'/:@]*:[^\s"'/@{$]+@""")


@functools.cache
def by_place(path: Path, project: Project) -> str | None:
    """Why a file or folder stays behind, as far as that shows without opening it."""
    layout, real = project.layout, Path(os.path.realpath(path))  # Path's raises for a link to itself.
    homes = [project.boundary, *layout.paths]
    is_inside = path.is_relative_to(project.boundary)
    if (is_inside or path.is_symlink()) and not any(real.is_relative_to(each.resolve()) for each in homes):
        return f"it is a link to {real}, outside the project. Copy it in, or add that folder with --path"
    for name in (path.name.lower(), real.name.lower()) if not path.is_dir() else ():
        if any(fnmatchcase(name, pattern) for pattern in _ENV_NAMES) and not name.endswith(".py"):
            return ENV_FILE
        if any(fnmatchcase(name, pattern) for pattern in _KEY_NAMES):
            return KEY
    if ".git" in real.parts or is_git_ignored(path, layout.root) or is_git_ignored(real, layout.root.resolve()):
        return IGNORED
    if (settings := project.settings) and settings.exclude and path.is_relative_to(settings.folder):
        name = path.relative_to(settings.folder).as_posix() + "/" * path.is_dir()
        return EXCLUDED if glob_rules(settings.folder / "pyproject.toml", settings.exclude)(name) else None
    return None


def by_content(path: Path, data: bytes) -> str | None:
    if path.suffix == ".py":
        return KEY if _KEY_IN_CODE.search(data) else None
    if path.suffix.lower() == ".pem" and not re.search(rb"-----BEGIN (CERTIFICATE|[A-Z ]*PUBLIC KEY)", data):
        return KEY
    text = data.replace(b"\0", b"")  # So that UTF-16 hides nothing.
    if path.suffix.lower() in (".json", ".yaml", ".yml") and (
        all(each.search(text) for each in _CONNECTIONS) or ("conn" in path.name and _URI_WITH_PASSWORD.search(text))
    ):
        return KEY
    return KEY if _KEY_IN_DATA.search(text) or all(each.search(text) for each in _GOOGLE_KEY) else None
