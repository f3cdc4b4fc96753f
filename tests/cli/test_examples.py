import pytest

from tests.support import EXAMPLES, ROOT, check_example, kubedag


def test_every_example_has_an_expected_result():
    assert {path.name for path in (ROOT / "examples").iterdir() if path.is_file()} == set(EXAMPLES)


@pytest.mark.parametrize("name", EXAMPLES)
def test_example(name):
    check_example(kubedag, name)


def test_the_readmes_dag(write):
    source = (ROOT / "README.md").read_text().split("```python\n")[1].split("```")[0]
    assert kubedag("run", write(source)).stdout == "total = 30\n"
