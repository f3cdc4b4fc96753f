from tests.support import ROOT


def test_the_two_images_share_their_first_layers():
    """A Dockerfile cannot include another, and each has to build alone."""

    def start(folder):
        text = (ROOT / folder / "Dockerfile").read_text()
        return text[text.index("ARG BASE_IMAGE") : text.index("RUN pip install -q -r /requirements/base.txt")]

    assert start("controller") == start("runner_image")
