import pytest

from tests.support import CASES, check_case, kubedag


@pytest.mark.parametrize("name", CASES)
def test_a_process_per_instance(name):
    check_case(kubedag, name)


@pytest.mark.parametrize("name", CASES)
def test_reused_processes(name):
    check_case(kubedag, name, "--reuse-pods")
