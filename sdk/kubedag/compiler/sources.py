"""Finds the files that must travel with a DAG: its own, the modules that it imports, its templates and its data."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from kubedag.compiler.imports import files_of, with_imports
from kubedag.compiler.reading import SHELL_ENDINGS, content_of
from kubedag.compiler.template_files import templates_of
from kubedag.compiler.written_paths import finds_files, named_by, normalized
from kubedag.definitions.dag import DAG
from kubedag.layout import Layout
from kubedag.templating.plugins import plugin_files


@dataclass
class Needs:
    sure: set[Path] = field(default_factory=set)
    """The DAG does not work without these."""
    likely: set[Path] = field(default_factory=set)
    """Files and folders that its code names."""
    open_ended: bool = False
    """Whether its code may work out the names of others as it runs."""
    absent: set[str] = field(default_factory=set)
    """The template files that it names, and that are not there."""


def needs_of(dag: DAG, loaded: Iterable[Path] = (), added: Iterable[Path] = ()) -> Needs:
    """`loaded` are modules that importing it was seen to run, and `added` what it put on `sys.path`."""
    file = Path(dag.fileloc).absolute()
    layout = dag.layout or Layout(file.parent)
    folders = [*added, *layout.import_folders(file)]
    backends = {owner.xcom_backend for owner in (dag, *dag.tasks) if owner.xcom_backend}
    needs = Needs({file, *loaded, *(each for name in backends for each in files_of(name, folders))})
    templates, needs.absent, needs.open_ended = templates_of(dag)
    modules = with_imports(needs.sure, folders)
    if layout.home and any(b"macros" in each.read_bytes() for each in (*modules, *templates)):
        modules = with_imports([*modules, *plugin_files(layout.home / "plugins")], folders)
    needs.sure |= templates
    # An import inside a function may never be reached, or be one that is allowed to fail.
    needs.likely |= modules - needs.sure
    needs.likely.update(normalized(each) for each in dag.template_folders if normalized(each) not in file.parents)
    _add_named(needs, modules | {each for each in templates if each.suffix in SHELL_ENDINGS}, layout)
    return needs


def written_needs(file: Path, layout: Layout) -> Needs:
    """What reading a file tells, without loading it."""
    modules = with_imports([file], layout.import_folders(file))
    needs = Needs({file}, modules - {file})
    _add_named(needs, modules, layout)
    return needs


def _add_named(needs: Needs, modules: Iterable[Path], layout: Layout) -> None:
    """A script that they name brings along what it imports and names in turn."""
    pending = list(modules)
    seen = set(pending)
    for module in pending:
        is_open_ended = finds_files(module.read_bytes())
        needs.open_ended |= is_open_ended
        named = set(named_by(module, layout, upwards=is_open_ended))
        for script in [each for each in named - seen if os.path.isfile(each) and os.access(each, os.R_OK)]:  # noqa: PTH113
            if script.suffix in (".py", *SHELL_ENDINGS):
                folders = [script.parent, *layout.import_folders(script)]
                found = (with_imports([script], folders) if script.suffix == ".py" else {script}) - seen
                pending += found
                seen |= found
                named |= found
        needs.likely |= named


def sources_of(dag: DAG) -> dict[str, str]:
    """The text of its modules and templates, by path from its project's root."""
    root = dag.layout.root if dag.layout else Path(dag.folder)
    needs = needs_of(dag)
    files = sorted(needs.sure | {each for each in needs.likely if each.suffix == ".py"})
    inside = (file for file in files if file.is_relative_to(root) and file.is_file())
    return {file.relative_to(root).as_posix(): content_of(file).decode(errors="replace") for file in inside}
