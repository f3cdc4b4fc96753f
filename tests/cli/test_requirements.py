import base64
import functools
import os
import threading
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from tests.cli.projects import lay_out, wheel
from tests.support import Report, kubedag

PASSWORD = "open-sesame"
SOURCE = """
    import shop_prices
    from kubedag import DAG, task

    with DAG("priced", requirements={!r}):
        task(task_id="price")(lambda: shop_prices.VALUE)()
"""


class PrivateIndex(SimpleHTTPRequestHandler):
    def do_GET(self):
        if self.headers["Authorization"] == f"Basic {base64.b64encode(f'team:{PASSWORD}'.encode()).decode()}":
            super().do_GET()
        else:
            self.send_error(403)


@pytest.fixture
def index(tmp_path):
    """Its address."""
    lay_out(tmp_path / "index/shop-prices", wheel("shop_prices"))
    with HTTPServer(("127.0.0.1", 0), functools.partial(PrivateIndex, directory=tmp_path / "index")) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"127.0.0.1:{server.server_port}"
        server.shutdown()


def test_requirements_come_from_a_private_index_once_and_its_password_shows_nowhere(index, write, tmp_path):
    def command(password, *arguments):
        env = {name: text for name, text in os.environ.items() if not name.startswith(("PIP_", "UV_"))}
        own = {"INDEX_PASSWORD": password, "PIP_CONFIG_FILE": os.devnull, "KUBEDAG_HOME": str(tmp_path / "home")}
        done = kubedag(*arguments, env=env | own)
        assert password not in done.stdout + done.stderr
        return done

    lines = f"--index-url http://team:${{INDEX_PASSWORD}}@{index}/\r\nshop-prices==1.0  # Pinned.\r\n"
    (tmp_path / "requirements.txt").write_text(lines, encoding="utf-16")
    path = write(SOURCE.format("requirements.txt"))
    assert "requirements could not be installed" in command("mistyped", "run", path).stderr
    assert Report(command(PASSWORD, "run", path, "--json")).value("price") == 7
    compiled = command("not-needed-now", "compile", path)
    assert "shop-prices==1.0" in compiled.stdout and "installing" not in compiled.stderr


def test_a_login_that_is_written_out_is_kept_out_of_the_manifest(write):
    source = f"from kubedag import DAG\nURL = 'http://team:{PASSWORD}@127.0.0.1:9/'\n"
    done = kubedag("compile", write(source + "dag = DAG('d', requirements=[f'-i {URL}', 'x'])"))
    assert (done.returncode, done.stdout) == (2, "")
    assert "requirement 1 holds a login" in done.stderr and PASSWORD not in done.stderr
