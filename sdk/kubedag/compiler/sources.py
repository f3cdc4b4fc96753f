"""Finds the files that must travel with a DAG: its own, the modules that it imports, its templates and its data."""

import ast
import contextlib
import functools
import glob
import os
import re
import tokenize
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from kubedag.definitions.dag import DAG
from kubedag.definitions.nesting import contents
from kubedag.definitions.references import Collection
from kubedag.layout import Layout
from kubedag.templating.plugins import plugin_files

_FINDS_FILES = re.compile(
    rb"__file__|__path__|AIRFLOW_HOME|(?i:dags_folder|plugins_folder)|\.(folder|fileloc)\b|get_template"
    rb"|import_module|import_string|__import__|pkgutil|importlib"
)
_JOINS = ("join", "joinpath", "Path", "PurePath", "with_name", "glob", "rglob", "listdir", "open")
_PATH_LIKE = re.compile(r"[^\0\n]{1,250}")
_IMPORTS = ("import_module", "import_string", "__import__")
_SHELL = (".sh", ".bash")
_SCRIPTS = (".sql", *_SHELL)
_PATH_IN_COMMAND = re.compile(r"(?<![^\s\"'=(;&|<>])[\w./-]{0,200}\w/[\w./-]{0,200}(?![^\s\"');&|<>])")
_KEPT = 512
"""Modules whose analysis is kept, since a project's DAG files share most of theirs."""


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
    templates = _templates(dag, needs)
    modules = with_imports(needs.sure, folders)
    if layout.home and any(b"macros" in each.read_bytes() for each in (*modules, *templates)):
        modules = with_imports([*modules, *plugin_files(layout.home / "plugins")], folders)
    needs.sure |= templates
    # An import inside a function may never be reached, or be one that is allowed to fail.
    needs.likely |= modules - needs.sure
    needs.likely.update(_tidy(each) for each in dag.template_folders if _tidy(each) not in file.parents)
    _add_named(needs, modules | {each for each in templates if each.suffix in _SHELL}, layout)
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
        finds_files = _finds_files(module.read_bytes())
        needs.open_ended |= finds_files
        named = set(_named_by(module, layout, upwards=finds_files))
        for script in [each for each in named - seen if os.path.isfile(each) and os.access(each, os.R_OK)]:  # noqa: PTH113
            if script.suffix in (".py", *_SHELL):
                folders = [script.parent, *layout.import_folders(script)]
                found = (with_imports([script], folders) if script.suffix == ".py" else {script}) - seen
                pending += found
                seen |= found
                named |= found
        needs.likely |= named


@functools.lru_cache(maxsize=_KEPT)
def _finds_files(source: bytes) -> bool:
    return bool(_FINDS_FILES.search(source))


def sources_of(dag: DAG) -> dict[str, str]:
    """The text of its modules and templates, by path from its project's root."""
    root = dag.layout.root if dag.layout else Path(dag.folder)
    needs = needs_of(dag)
    files = sorted(needs.sure | {each for each in needs.likely if each.suffix == ".py"})
    inside = (file for file in files if file.is_relative_to(root) and file.is_file())
    return {file.relative_to(root).as_posix(): content_of(file).decode(errors="replace") for file in inside}


def content_of(file: Path) -> bytes:
    """Code as UTF-8 with plain line ends, however it was saved. Data stays as it is."""
    with contextlib.suppress(SyntaxError, UnicodeError):
        if file.suffix == ".py":
            return _read_python(file).encode()
        if file.suffix in _SCRIPTS:
            return file.read_text(encoding="utf-8-sig").encode()
    return file.read_bytes()


def _read_python(file: Path) -> str:
    """Sources travel as UTF-8, so a line that declares another encoding must not."""
    with tokenize.open(file) as opened:
        lines = opened.readlines()
        if opened.encoding not in ("utf-8", "utf-8-sig"):
            lines[:2] = ["#\n" if line.lstrip().startswith("#") and "coding" in line else line for line in lines[:2]]
    return "".join(lines)


def tree_of(file: Path) -> ast.Module:
    """Empty if it does not parse: whatever imports the file will say what is wrong."""
    return _parsed(file.read_bytes())


@functools.lru_cache(maxsize=_KEPT)
def _parsed(source: bytes) -> ast.Module:
    try:
        return ast.parse(source)
    except (SyntaxError, ValueError):
        return ast.Module([], [])


def with_imports(files: Iterable[Path], folders: list[Path]) -> set[Path]:
    """These modules, and all in the folders that they import, at any depth."""
    pending, found = list(files), set()
    for file in pending:
        if file not in found:
            found.add(file)
            pending += (each for node in _imports_in(tree_of(file)) for each in imported_by(node, file, folders))
    return found


@functools.lru_cache(maxsize=_KEPT)
def _imports_in(tree: ast.Module) -> list[ast.AST]:
    return [
        node
        for node in ast.walk(tree)
        if isinstance(node, ast.Import | ast.ImportFrom) or (isinstance(node, ast.Call) and _called(node) in _IMPORTS)
    ]


def _called(call: ast.Call) -> str | None:
    return getattr(call.func, "id", None) or getattr(call.func, "attr", None)


def imported_by(node: ast.AST, file: Path, folders: list[Path]) -> Iterator[Path]:
    """The modules in the folders that one statement or call of a file imports."""
    match node:
        case ast.Import(names):
            for alias in names:
                yield from files_of(alias.name, folders)
        case ast.ImportFrom(module, names, level) if level < len(file.parts):
            starts = [file.parents[level - 1]] if level else folders
            for alias in names:
                yield from files_of(f"{module}.{alias.name}" if module else alias.name, starts)
        case ast.Call(_, [first, *_]) if _called(node) in _IMPORTS:
            pattern = _pattern(first)
            yield from files_of(pattern.rpartition(".")[0] if "*" in pattern else pattern, folders)
            if "*" in pattern and pattern[0] not in "*.":
                yield from (each for start in folders for each in _matches(start, pattern.replace(".", "/") + ".py"))


def files_of(dotted: str, folders: Iterable[Path]) -> Iterator[Path]:
    """Every file that importing the name may run. Its last parts may be attributes rather than modules."""
    for start in folders:
        for part in filter(str.isidentifier, dotted.split(".")):
            start /= part
            yield from filter(os.path.isfile, (start / "__init__.py", start.with_name(f"{part}.py")))


def _named_by(module: Path, layout: Layout, *, upwards: bool) -> Iterator[Path]:
    """What the paths that are written in a module lead to, from wherever they might start."""
    starts = [module.parent, *filter(None, (layout.dags, layout.home))]
    if upwards:
        starts += [folder for folder in module.parents if folder.is_relative_to(layout.root)]
    written = _words(module.read_text(errors="replace")) if module.suffix in _SHELL else _paths_in(tree_of(module))
    for pattern, is_path in written:
        if moved := layout.relocated(pattern):
            yield moved
        else:
            # A path that starts with something computed is taken to start at a folder.
            relative = pattern.removeprefix("*/").lstrip("/") if is_path else pattern
            for start in dict.fromkeys(starts) if not relative.startswith("/") else ():
                yield from (each for each in _matches(start, relative) if each not in module.parents)


@functools.lru_cache(maxsize=_KEPT)
def _paths_in(tree: ast.Module) -> set[tuple[str, bool]]:
    """A bare `*` or `..` would take the whole folder, and a plain word may be anything."""
    found = {
        (pattern, is_path)
        for pattern, is_path in _patterns(tree)
        if _PATH_LIKE.fullmatch(pattern) and re.search(r"\w" if is_path else r"^(?!.*\*).*\w[./]\w", pattern)
    }
    return found.union(*map(_words, texts_in(tree)))


def texts_in(node: ast.AST) -> Iterator[str]:
    """The strings in some code, but for its documentation."""
    match node:
        case ast.Expr(ast.Constant()) | ast.keyword("doc_md" | "doc" | "description"):
            return
        case ast.Constant(str(text)):
            yield text
    for child in ast.iter_child_nodes(node):
        yield from texts_in(child)


def _words(command: str) -> set[tuple[str, bool]]:
    """The paths in a text such as `cd include/dbt && dbt run`."""
    return {(word, False) for word in _PATH_IN_COMMAND.findall(command)} if "/" in command else set()


def _patterns(node: ast.AST) -> Iterator[tuple[str, bool]]:
    """The texts in some code as glob patterns, each with whether it is plainly used as a path."""
    if parts := _joined(node):
        known = list(map(_pattern, parts))
        while known and known[0] == "*":
            known.pop(0)
        yield "/".join(known), True
        inner: Iterable[ast.AST] = (part for part in parts if _pattern(part) == "*")
    elif isinstance(node, ast.expr) and (pattern := _pattern(node)) != "*":
        yield pattern, pattern.startswith("*/")
        inner = () if isinstance(node, ast.Constant) else ast.iter_child_nodes(node)
    else:
        inner = ast.iter_child_nodes(node)
    for child in inner:
        yield from _patterns(child)


def _joined(node: ast.AST) -> list[ast.expr]:
    """The parts of `a / b` or `os.path.join(a, b)`."""
    match node:
        case ast.BinOp(left, ast.Div(), right):
            return [*(_joined(left) or [left]), right]
        case ast.Call(ast.Name(called) | ast.Attribute(attr=called), [first, *rest]) if called in _JOINS:
            before = _joined(node.func.value) if isinstance(node.func, ast.Attribute) else []
            return [*before, *(_joined(first) or [first]), *(() if called == "open" else rest)]
    return []


def _pattern(node: ast.expr) -> str:
    """With `*` for whatever is computed."""
    match node:
        case ast.Constant(str(text)):
            return glob.escape(text).replace("[*]", "*")
        case ast.JoinedStr(values):
            return re.sub(r"\*+", "*", "".join(map(_pattern, values)))
        case ast.BinOp(left, ast.Add(), right):
            return re.sub(r"\*+", "*", _pattern(left) + _pattern(right))
    return "*"


def _matches(start: Path, pattern: str) -> Iterator[Path]:
    return (_tidy(start / name) for name in glob.iglob(pattern, root_dir=start))  # noqa: PTH207 (It takes any text.)


def _tidy(path: str | Path) -> Path:
    return Path(os.path.normpath(path))


def _templates(dag: DAG, needs: Needs) -> set[Path]:
    pending = list(_named_templates(dag))
    found: set[Path] = set()
    for name in pending:
        needs.open_ended |= name is None
        file = _template_file(name, dag)
        if name and not file:
            needs.absent.add(name)
        elif name and file and file not in found:
            found.add(file)
            pending += _included_by(file.read_text(encoding="utf-8-sig", errors="replace"), dag)
    return found


def _template_file(name: str | None, dag: DAG) -> Path | None:
    # `os.path.isfile`, unlike `Path.is_file`, takes a script too long to be a name as simply no file.
    return next(filter(os.path.isfile, (_tidy(f"{base}/{name}") for base in dag.template_folders)), None)


def _named_templates(dag: DAG) -> Iterator[str | None]:
    for task in dag.tasks:
        sources = task.expansion.sources if task.expansion else []
        written = [list(source.written) for source in sources if isinstance(source, Collection)]
        endings = tuple(task.template_ext)
        if endings and len(written) < len(sources):
            yield None
        if task.operator_name == "@task.bash":
            # The function gives its script only when it runs, but a file's name is likely among its constants.
            texts = (each for each in vars(task)["python_callable"].__code__.co_consts if isinstance(each, str))
            for text in texts:
                yield from filter(
                    lambda name: _template_file(name, dag),
                    [text] if text.endswith(_SHELL) else _included_by(text, dag),
                )
        for text in contents([task.templated_values(), written]):
            if isinstance(text, str):
                yield from [text] if text.endswith(endings) else _included_by(text, dag)


def _included_by(template: str, dag: DAG) -> list[str | None]:
    """None for a name that is computed."""
    if "{%" not in template:
        return []
    import jinja2.meta

    try:
        return list(jinja2.meta.find_referenced_templates(dag.get_template_env().parse(template)))
    except jinja2.TemplateSyntaxError:  # The task that renders it will say so.
        return []
