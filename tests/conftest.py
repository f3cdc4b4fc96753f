import textwrap

import pytest

pytest.register_assert_rewrite("tests.support")


@pytest.fixture(autouse=True)
def _own_home(tmp_path_factory, monkeypatch):
    """Local runs stay out of the user's own folder, and no library looks for cloud credentials."""
    monkeypatch.setenv("KUBEDAG_HOME", str(tmp_path_factory.getbasetemp() / "kubedag"))
    monkeypatch.delenv("OPENLINEAGE_URL", raising=False)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")


@pytest.fixture
def write(tmp_path):
    """Writes indented text to a file, and gives its path."""

    def write(text, name="pipeline.py"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text).lstrip("\n"))
        return path

    return write
