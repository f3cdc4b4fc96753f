"""Lets tests import DAG files that import `airflow`. It leaves an installed Airflow alone unless asked."""

from importlib.util import find_spec

import pytest

from kubedag.airflow_compat import install

_OPTION = "kubedag_replace_airflow"


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addini(_OPTION, "answer `import airflow` with kubedag even if Airflow is installed", "bool", False)


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    """This early because a conftest.py may import DAG files."""
    spec = find_spec("airflow")
    # Provider packages alone make an `airflow` folder too, but one with no `__init__.py` and so no origin.
    if early_config.getini(_OPTION) or spec is None or spec.origin is None:
        install()
