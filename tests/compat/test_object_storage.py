import shutil

import pytest

from kubedag import DAG, ObjectStoragePath, task
from kubedag.exceptions import Unsupported
from tests.sdk.support import outcome


def test_the_parts_of_a_path():
    path = ObjectStoragePath("s3://lake@bucket/in/") / "a@b.csv"
    assert (path.conn_id, path.bucket, path.key, path.stem) == ("lake", "bucket", "in/a@b.csv", "a@b")
    assert path == ObjectStoragePath("s3://bucket/in/a@b.csv", conn_id="lake")
    assert str(path.with_suffix(".json")) == "s3://lake@bucket/in/a@b.json"
    assert str(path.parent.parent.parent) == "s3://lake@bucket"


def test_files_are_listed_copied_between_stores_and_moved(tmp_path):
    disk, memory = ObjectStoragePath(f"file://{tmp_path}"), ObjectStoragePath(f"memory://{tmp_path.name}")
    (disk / "in/deep").mkdir(parents=True)
    (disk / "in/deep/a.csv").write_text("é")
    (disk / "in").copy(memory, recursive=True)
    memory.move(disk / "out", recursive=True)
    assert [each.name for each in disk.iterdir()] == ["in", "out"]
    [file] = (disk / "out").rglob("*.csv")
    assert (file.read_text(), file.stat().st_size, str(file.relative_to(disk))) == ("é", 2, "out/deep/a.csv")
    assert not (memory / "deep/a.csv").exists()
    with pytest.raises(shutil.SameFileError):
        file.move(file.parent)
    with pytest.raises(IsADirectoryError, match="recursive=True"):
        disk.copy(memory)
    file.unlink()
    with pytest.raises(FileNotFoundError):
        file.unlink()


@pytest.mark.parametrize("scheme", ["file", "memory"])
def test_a_move_loses_nothing_and_takes_no_name_as_a_pattern(tmp_path, scheme):
    top = ObjectStoragePath(f"{scheme}://{tmp_path}")
    for folder in ("a1", "a[12]"):
        (top / folder).mkdir(parents=True)
        for name in ("b1", "b[12]"):
            (top / folder / name).write_text(folder + name)
    for target in (top / "a1", top / "a1/inner", top):
        with pytest.raises(shutil.SameFileError):
            (top / "a1").move(target, recursive=True)
    assert [each.name for each in (top / "a[12]").glob("*1")] == ["b1"]
    (top / "a1/b[12]").move(top / "c")
    (top / "a[12]").move(top / "d", recursive=True)
    left = {str(each.relative_to(top)): each.read_text() for each in top.rglob("*") if each.is_file()}
    assert left == {"a1/b1": "a1b1", "c": "a1b[12]", "d/b1": "a[12]b1", "d/b[12]": "a[12]b[12]"}


def test_a_path_passes_between_tasks():
    with DAG("d") as dag:
        path = task(lambda: ObjectStoragePath("s3://bucket/a", conn_id="lake"), task_id="make")()
        task(lambda path: [path.conn_id, path.key], task_id="read")(path)
    assert outcome(dag)["read"] == ["lake", "a"]


def test_a_connection_that_no_provider_can_use_is_not_ignored():
    with pytest.raises(Unsupported, match="No installed provider opens memory://"):
        ObjectStoragePath("memory://lake@bucket/a").exists()
