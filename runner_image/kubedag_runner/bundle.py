"""Fetches a run's code bundle, and unpacks it if it is what the DAG names."""

import hashlib
import io
import shutil
import tempfile
import zipfile
from pathlib import Path, PurePosixPath
from typing import Final

from kubedag.exceptions import AirflowException
from kubedag_runner.client import Client, Refused

MAX_UNPACKED: Final = 1024 * 2**20


class BadBundle(AirflowException):
    pass


def fetch(client: Client, digest: str, folder: Path) -> None:
    try:
        data = client.bundle()
    except Refused as error:
        advice = "Upload it with `kubedag deploy` or `kubedag compile --upload`"
        raise BadBundle(f"The DAG's code bundle {digest[:12]} cannot be fetched. {advice}. Cause: {error}") from None
    finally:
        client.close()
    unpack(data, digest, folder)


def unpack(data: bytes, digest: str, folder: Path) -> None:
    """The folder appears whole or not at all. Only plain files are written, so no link can lead out of it."""
    if hashlib.sha256(data).hexdigest() != digest:
        raise BadBundle(f"The code bundle {digest[:12]} does not match its SHA-256: it is damaged")
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
    except zipfile.BadZipFile:
        raise BadBundle(f"The code bundle {digest[:12]} is not a zip file") from None
    members = [member for member in archive.infolist() if not member.is_dir()]
    if sum(member.file_size for member in members) > MAX_UNPACKED:
        raise BadBundle(f"The code bundle {digest[:12]} unpacks to more than {MAX_UNPACKED // 2**20} MiB")
    with tempfile.TemporaryDirectory(dir=folder.parent) as work:
        (staged := Path(work, "code")).mkdir()
        for member in members:
            name = PurePosixPath(member.filename)
            if name.is_absolute() or ".." in name.parts:
                raise BadBundle(f"The code bundle {digest[:12]} names a file outside its folder: {member.filename!r}")
            (path := staged / name).parent.mkdir(parents=True, exist_ok=True)
            with archive.open(member) as source, path.open("wb") as target:
                shutil.copyfileobj(source, target)
            if member.external_attr >> 16 & 0o100:
                path.chmod(0o755)
        staged.rename(folder)
