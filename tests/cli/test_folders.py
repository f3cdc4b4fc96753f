import hashlib
import io
import json
import os
import random
import subprocess
import zipfile

import pytest

from kubedag_cli.errors import BadInput
from kubedag_cli.source import kube_yaml, shipping
from kubedag_cli.source.dag_file import choose_among
from kubedag_cli.source.files import read_all
from kubedag_cli.source.gathering import gather
from kubedag_cli.source.options import Source
from kubedag_cli.verbs.compile import compile_manifests
from kubedag_runner.bundle import BadBundle, unpack
from tests.cli.projects import GATHERED, SHOP, lay_out
from tests.support import Report, kubedag

OPEN_ENDED = "import os\nfrom airflow import DAG\nHERE = os.path.dirname(__file__)\ndag = DAG({!r})\n"
PRIVATE_KEY = "-----BEGIN " + "PRIVATE KEY-----\n" + "A" * 64


def codes(path, **source):
    found = gather(path, Source(**source))
    assert not found.problems
    return {each["metadata"]["name"]: each["spec"]["code"] for each in found.manifests}


def test_a_project_runs_from_its_folder_and_from_its_manifests_alone(tmp_path):
    shop = lay_out(tmp_path / "shop", SHOP)
    compiled = kubedag("compile", ".", cwd=shop)
    assert (compiled.returncode, compiled.stderr) == (0, "")
    names = [each["metadata"]["name"] for each in kube_yaml.load(compiled.stdout.encode())]
    assert names == ["load-east", "load-west", "report"]
    assert kube_yaml.dump(gather(shop / "dags", Source()).manifests) == compiled.stdout
    with pytest.raises(BadInput, match="choose one with --dag: load_east, load_west, report"):
        choose_among(read_all(shop), shop, None)
    from_folder = Report(kubedag("run", shop, "--dag=report", "--json"))

    shop.rename(tmp_path / "gone")
    (manifests := tmp_path / "all.yaml").write_text(compiled.stdout)
    for report in (from_folder, Report(kubedag("run", manifests, "--dag=report", "--json"))):
        assert (report.value("gather"), report.value("total")) == (GATHERED, "42")
    assert Report(kubedag("run", manifests, "--dag=load_west", "--json")).value("say") == "west"


def test_files_saved_on_windows_give_the_same_manifests(tmp_path):
    clean = lay_out(tmp_path / "clean", SHOP)
    saved = {
        name: b"\xef\xbb\xbf" + (clean / name).read_bytes().replace(b"\n", b"\r\n")
        for name in SHOP
        if name.endswith((".py", ".sh", ".toml", ".airflowignore"))
    }
    assert codes(lay_out(tmp_path / "saved", SHOP | saved)) == codes(clean)


@pytest.mark.parametrize(
    "rules", ["old_*.py\ndrafts/", "^old_.*\\.py$\ndrafts/.*", "drafts # Later.\n*_?.py\n!new_a.py"]
)
def test_airflowignore_may_hold_globs_or_regular_expressions(tmp_path, rules):
    names = ("old_a", "drafts/b", "new_a")
    files = {f"dags/{name}.py": OPEN_ENDED.format(name.replace("/", "_")) for name in names}
    assert list(codes(lay_out(tmp_path, files | {"dags/.airflowignore": rules}))) == ["new-a"]


@pytest.mark.parametrize("in_git", [True, False])
def test_secrets_and_what_git_ignores_stay_behind(tmp_path, in_git):
    if in_git:
        subprocess.run(["git", "init", "-q", tmp_path / "p"], check=True)
    kept = {"dags/a.py": OPEN_ENDED.format("a"), "include/ca.pem": "-----BEGIN CERTIFICATE-----", "dags/x.csv": "1"}
    private = ("dags/.env", "dags/prod.env", "include/id_rsa", "include/tls.key", "dags/local.py", "include/out/a.csv")
    keys = {"include/notes.txt": PRIVATE_KEY, "dags/gcp.json": '{"type": "service_account", "private_key": "x"}'}
    keys["config/export.json"] = '{"shop": {"conn_type": "postgres", "login": "shop", "password": "hunter2"}}'
    keys["dags/connections.yaml"] = "shop: postgres://shop:hunter2@db/shop"
    kept["config/public.json"] = '{"api": {"conn_type": "http", "password": null}}'
    lay_out(tmp_path / "p", kept | keys | dict.fromkeys(private, "A = 1") | {".gitignore": "local.py\nout/\n"})
    (tmp_path / "p/include/link.txt").symlink_to(lay_out(tmp_path, {"outside.txt": "x"}) / "outside.txt")
    lay_out(tmp_path / "p", {"dags/out/mine.py": OPEN_ENDED.format("mine")})
    assert codes(tmp_path / "p")["a"]["sources"] == kept

    assert list(codes(tmp_path / "p")) == ["a"]
    assert list(codes(tmp_path / "p/dags/out/mine.py")) == ["mine"]

    lay_out(tmp_path / "p", {"dags/b.py": "import local\n" + OPEN_ENDED.format("b")})
    (problem,) = gather(tmp_path / "p", Source()).problems
    assert "dags/local.py, which is not shipped: Git ignores it" in problem


def test_rules_above_the_project_count_where_git_cannot_be_asked(tmp_path):
    kept = {"dags/a.py": OPEN_ENDED.format("a")}
    lay_out(tmp_path / "airflow", kept | {"include/local.ini": "token = 1"})
    lay_out(tmp_path, {".git": "gitdir: /gone", ".gitignore": "local.ini"})
    assert codes(tmp_path / "airflow")["a"]["sources"] == kept


@pytest.mark.parametrize("home", ["", "data/airflow/"])
def test_the_rest_of_a_repository_is_not_run(tmp_path, capsys, home):
    run = "from airflow.models import DagBag\nprint(1 / 0)\n"
    others = ("tests/dags/test_a.py", f"{home}tests/dags/test_b.py", "scripts/drop_dags.py", f"{home}include/x.py")
    files = {f"{home}dags/tests/a.py": OPEN_ENDED.format("a"), f"{home}old/dags/b.py": OPEN_ENDED.format("b")}
    assert list(codes(lay_out(tmp_path, files | dict.fromkeys(others, run)))) == ["a"]
    assert "old/dags/b.py is left out" in capsys.readouterr().err


def test_what_is_merely_broken_is_not_taken_to_be_gone(tmp_path):
    mistyped = "{apiVersion: kubedag.io/v1apha1, kind: DAG, metadata: {name: d}}"
    swallows = "try:\n    from airflow import DAG, absent\nexcept ImportError:\n    pass"
    lay_out(tmp_path, {"dags/a.yaml": mistyped, "dags/swallows.py": swallows})
    (tmp_path / "dags/link.py").symlink_to("../submodule/link.py")
    found = gather(tmp_path, Source())
    assert [each.partition(":")[0].rpartition("/")[2] for each in found.problems] == ["a.yaml", "link.py"]
    assert found.barren == [tmp_path / "dags/swallows.py"]


def test_a_folder_that_cannot_be_read_is_a_problem(tmp_path, monkeypatch):
    lay_out(tmp_path, {"dags/a.py": OPEN_ENDED.format("a"), "dags/closed/b.py": OPEN_ENDED.format("b")})
    access = os.access  # To root, no folder is closed.
    monkeypatch.setattr(os, "access", lambda path, mode: access(path, mode) and not str(path).endswith("closed"))
    (problem,) = gather(tmp_path, Source()).problems
    assert "dags/closed: it cannot be read" in problem


def test_scripts_that_commands_name_travel_with_what_they_need(tmp_path):
    kept = {
        "dags/a.py": """
            'See include/notes.md for more.'
            from kubedag import DAG, BashOperator
            with DAG("a"):
                BashOperator(task_id="a", bash_command="python include/jobs/load.py --day {{ ds }}")
                BashOperator(task_id="b", bash_command="models.sh")
        """,
        "dags/models.sh": "cd include/dbt && dbt run",
        "include/dbt/model.sql": "select 1",
        "include/jobs/load.py": "import sibling\nopen('include/rates.csv')",
        "include/jobs/sibling.py": "",
        "include/rates.csv": "1",
    }
    assert set(codes(lay_out(tmp_path, kept | {"include/notes.md": ""}))["a"]["sources"]) == set(kept)


def test_an_import_path_elsewhere_brings_none_of_its_neighbours(tmp_path):
    reads = f"import shared\nopen({str(tmp_path / 'diary.txt')!r}).close()\n"
    kept = {"flows/a.py": reads + OPEN_ENDED.format("a"), "lib/shared.py": ""}
    lay_out(tmp_path, kept | {"diary.txt": "private"})
    assert codes(tmp_path / "flows", paths=(tmp_path / "lib",))["a"]["sources"] == kept


def test_size_chooses_how_code_travels(tmp_path, monkeypatch):
    files = {f"dags/{name}.py": OPEN_ENDED.format(name) for name in "ab"} | {"include/big.txt": "row\n" * 40_000}
    found = gather(lay_out(tmp_path / "one", files), Source())
    ((digest, data),) = found.bundles.items()
    assert found.manifests[0]["spec"]["code"]["sources"] == {"dags/a.py": files["dags/a.py"]}
    unpack(data, digest, tmp_path / "unpacked")
    assert (tmp_path / "unpacked/include/big.txt").read_text() == files["include/big.txt"]

    lay_out(tmp_path / "two", files | {"dags/b.py": OPEN_ENDED.format("c")})
    os.utime(tmp_path / "two/include/big.txt", (1, 1))
    assert gather(tmp_path / "two", Source()).bundles == found.bundles

    monkeypatch.setattr(shipping, "MAX_BYTES", 2**20)
    huge = lay_out(tmp_path / "huge", files | {"include/model.bin": random.randbytes(2**21)})
    assert "model.bin (2.0 MiB)" in gather(huge, Source()).problems[0]
    in_image = codes(huge / "dags", code_in_image="/opt/shop/dags")["a"]
    assert in_image == {"file": "dags/a.py", "dags": "dags", "folder": "/opt/shop"}
    with pytest.raises(BadInput, match="must end in dags"):
        codes(huge / "dags", code_in_image="/opt/shop")


@pytest.mark.parametrize("name", ["../outside", "a/../../outside", "{}/outside"])
def test_a_bundle_cannot_write_outside_its_folder(tmp_path, name):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("fine.py", "")
        archive.writestr(name.format(tmp_path), "x")
    digest = hashlib.sha256(buffer.getvalue()).hexdigest()
    with pytest.raises(BadBundle, match="outside its folder"):
        unpack(buffer.getvalue(), digest, tmp_path / "code")
    with pytest.raises(BadBundle, match="damaged"):
        unpack(buffer.getvalue() + b"x", digest, tmp_path / "code")
    assert not list(tmp_path.iterdir())


def test_a_dag_that_another_file_imports_counts_once_and_namesakes_hold_back_no_other(tmp_path):
    files = {f"{name}.py": f"from airflow import DAG\ndag = DAG({name[0]!r})\n" for name in ("a", "c1", "c2")}
    done = kubedag("compile", lay_out(tmp_path, files | {"b.py": "import a\n" + OPEN_ENDED.format("b")}))
    assert [each["metadata"]["name"] for each in kube_yaml.load(done.stdout.encode())] == ["a", "b"]
    assert (done.returncode, done.stderr.count("would both be named 'c'")) == (1, 2)


def test_a_file_that_is_missing_or_not_utf_8_is_named(tmp_path):
    source = """
        from kubedag import DAG, BashOperator

        with DAG("d"):
            for name in ("latin.sh", "gone.sh"):
                BashOperator(task_id=name, bash_command=name)
    """
    lay_out(tmp_path, {"d.py": source, "latin.sh": "echo café".encode("latin-1"), "wide.py": source.encode("utf-16")})
    plain, wide = read_all(tmp_path, "migration")
    assert "The file holds null bytes. If it is saved as UTF-16" in wide.problems[0].message
    assert "there is no template file 'gone.sh' in the project" in plain.dags[0].warnings
    assert "The template file 'latin.sh' is not saved as UTF-8" in kubedag("run", tmp_path / "d.py").stderr


def test_a_terminal_without_accents_still_gets_the_result(write):
    path = write("from kubedag import DAG, task\nwith DAG('d'):\n    task(task_id='a')(lambda: 'café')()\n")
    assert kubedag("run", path, env=os.environ | {"PYTHONIOENCODING": "ascii"}).stdout == 'a = "caf\\xe9"\n'


def test_a_runner_that_builds_other_tasks_says_so(write, monkeypatch):
    monkeypatch.setenv("ID", "a")
    source = (
        "import os\nfrom kubedag import DAG, task\nwith DAG('d'):\n    task(task_id=os.environ['ID'])(lambda: 1)()\n"
    )
    manifest = write(kube_yaml.dump(gather(write(source), Source()).manifests), "d.yaml")
    assert "has no task 'a' here, though it had when it was compiled" in kubedag("run", manifest, "--env=ID=b").stderr


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("[[tool.kubedag]]", "must be one table"),
        ('[tool.kubedag]\nexclude = ["!"]', "pyproject.toml: .*'!'"),
        ('[tool.kubedag]\ninclude = ["**.sql"]', "only for whole folders"),
        ('[tool.kubedag]\ninclude = ["/etc"]', "matches nothing"),
    ],
)
def test_a_bad_setting_of_the_project_is_named(tmp_path, table, message):
    lay_out(tmp_path, {"pyproject.toml": table, "dags/d.py": OPEN_ENDED.format("d")})
    with pytest.raises(BadInput, match=message):
        compile_manifests(tmp_path, Source(), None, None)


def test_a_project_may_include_itself_and_a_neighbour_in_its_repository(tmp_path):
    table = '[tool.kubedag]\ninclude = [".", "../sql"]'
    files = {"etl/pyproject.toml": table, "etl/dags/d.py": OPEN_ENDED.format("d"), "sql/q.sql": "", ".git/HEAD": ""}
    assert codes(lay_out(tmp_path, files) / "etl")["d"]["sources"].keys() == files.keys() - {".git/HEAD"}


def test_a_file_whose_requirements_fail_is_not_told_to_install_airflow(write):
    (problem,) = json.loads(
        kubedag("check", write("from airflow.sdk import DAG\nDAG('d', requirements=['-r gone.txt'])"), "--json").stdout
    )["files"][0]["problems"]
    assert "gone.txt" in problem["message"]


def test_loading_may_take_for_ever(write, monkeypatch):
    monkeypatch.setenv("AIRFLOW__CORE__DAGBAG_IMPORT_TIMEOUT", "inf")
    assert list(codes(write(OPEN_ENDED.format("d")))) == ["d"]


def test_a_link_to_itself_stays_behind(tmp_path):
    lay_out(tmp_path, {"dags/d.py": OPEN_ENDED.format("d")})
    (tmp_path / "dags/loop").symlink_to("loop")
    assert list(codes(tmp_path)["d"]["sources"]) == ["dags/d.py"]
