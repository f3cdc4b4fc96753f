"""The environment as an input. Variables and Connections are part of it, whenever and by whatever they are read."""

import os
import re

from kubedag.variables import current_environment

RUN_PREFIX = "AIRFLOW_CTX_"
_OF_THE_POD = re.compile(
    r"HOSTNAME|TMPDIR|PWD|OLDPWD|SHLVL|_|KUBEDAG_(URL|TOKEN_FILE|PATIENCE)"
    r"|AIRFLOW_HOME|AIRFLOW__CORE__(DAGS|PLUGINS)_FOLDER"
)


def environment(*, with_run: bool) -> list[tuple[str, str]]:
    """Without what differs from Pod to Pod, nor, unless `with_run`, the variables that describe the run."""
    # Kubernetes adds these for each Service in the namespace.
    services = [name.removesuffix("_SERVICE_HOST") for name in os.environ if name.endswith("_SERVICE_HOST")]
    linked = [
        re.escape(name) for name in services if f"{name}_SERVICE_PORT" in os.environ and f"{name}_PORT" in os.environ
    ]
    links = re.compile(rf"({'|'.join(linked)})_(SERVICE_HOST|SERVICE_PORT(_.+)?|PORT(_\d+_.+)?)")
    return sorted(
        (name, value)
        for name, value in current_environment().items()
        if not (_OF_THE_POD.fullmatch(name) or links.fullmatch(name)) and (with_run or not name.startswith(RUN_PREFIX))
    )
