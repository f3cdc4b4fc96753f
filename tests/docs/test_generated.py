from generate.files import ROOT, files


def test_the_crds_the_references_and_the_charts_version_are_current():
    wanted = files()
    present = {
        str(path.relative_to(ROOT)) for folder in ("crds", "docs/reference") for path in (ROOT / folder).iterdir()
    }
    assert present <= set(wanted), "nothing generates these"
    stale = [name for name, text in wanted.items() if not (ROOT / name).exists() or (ROOT / name).read_text() != text]
    assert not stale, "run `make generate`, and commit what it changes"
