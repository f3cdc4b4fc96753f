"""Finds the files that must travel with a DAG: its own, the modules beside it that it imports, and its templates."""

import ast
import os
import tokenize
from collections.abc import Iterator
from pathlib import Path

from kubedag.definitions.dag import DAG
from kubedag.definitions.nesting import contents
from kubedag.definitions.references import Collection


def sources_of(dag: DAG) -> dict[str, str]:
    """Their text, by path from the DAG's folder."""
    folder = Path(dag.folder)
    texts = _modules(dag, folder) | _templates(dag, folder)
    return dict(sorted((path.relative_to(folder).as_posix(), text) for path, text in texts.items()))


def _modules(dag: DAG, folder: Path) -> dict[Path, str]:
    backends = {owner.xcom_backend for owner in (dag, *dag.tasks) if owner.xcom_backend}
    pending = [Path(dag.fileloc).absolute(), *(file for name in backends for file in _files_of(name, folder))]
    texts: dict[Path, str] = {}
    for file in pending:
        if file not in texts:
            texts[file] = _read_python(file)
            pending += _imported_by(file, texts[file], folder)
    return texts


def _read_python(file: Path) -> str:
    """Sources travel as UTF-8, so a line that declares another encoding must not."""
    with tokenize.open(file) as opened:
        lines = opened.readlines()
        if opened.encoding not in ("utf-8", "utf-8-sig"):
            lines[:2] = ["#\n" if line.lstrip().startswith("#") and "coding" in line else line for line in lines[:2]]
    return "".join(lines)


def _imported_by(file: Path, text: str, folder: Path) -> Iterator[Path]:
    try:
        tree = ast.parse(text)
    except SyntaxError:  # Only a task imports it, or the DAG would not have loaded. That task will say what is wrong.
        return
    for node in ast.walk(tree):
        match node:
            case ast.Import(names):
                for alias in names:
                    yield from _files_of(alias.name, folder)
            case ast.ImportFrom(module, names, level):
                start = file.parents[level - 1] if level else folder
                for alias in names if start.is_relative_to(folder) else ():
                    yield from _files_of(f"{module}.{alias.name}" if module else alias.name, start)
            case ast.Call(ast.Name("import_module") | ast.Attribute(attr="import_module"), [ast.Constant(str(name))]):
                yield from _files_of(name, folder)


def _files_of(dotted: str, start: Path) -> Iterator[Path]:
    """Every file that importing the name would run. Its last parts may be attributes rather than modules."""
    for part in filter(None, dotted.split(".")):
        start /= part
        yield from (file for file in (start / "__init__.py", start.with_name(f"{part}.py")) if file.is_file())


def _templates(dag: DAG, folder: Path) -> dict[Path, str]:
    pending = list(_named_templates(dag))
    texts: dict[Path, str] = {}
    for name in pending:
        # `os.path.isfile`, unlike `Path.is_file`, takes a script too long to be a name as simply no file.
        candidates = (Path(os.path.normpath(f"{base}/{name}")) for base in dag.template_folders)
        file = next(filter(os.path.isfile, candidates), None)
        if file is not None and file.is_relative_to(folder) and file not in texts:
            texts[file] = file.read_text(encoding="utf-8-sig")
            pending += _included_by(texts[file], dag)
    return texts


def _named_templates(dag: DAG) -> Iterator[str]:
    for task in dag.tasks:
        sources = task.expansion.sources if task.expansion else []
        written = [list(source.written) for source in sources if isinstance(source, Collection)]
        endings = tuple(task.template_ext)
        if task.operator_name == "@task.bash":
            # The function gives its script only when it runs, but a file's name is likely among its constants.
            written.append(list(vars(task)["python_callable"].__code__.co_consts))
            endings = (".sh", ".bash")
        for text in contents([task.templated_values(), written]):
            if isinstance(text, str):
                yield from [text] if text.endswith(endings) else _included_by(text, dag)


def _included_by(template: str, dag: DAG) -> list[str]:
    if "{%" not in template:
        return []
    import jinja2.meta

    try:
        return list(filter(None, jinja2.meta.find_referenced_templates(dag.get_template_env().parse(template))))
    except jinja2.TemplateSyntaxError:  # The task that renders it will say so.
        return []
