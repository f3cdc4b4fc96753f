"""The docs of a DAG, its groups and its tasks, within a budget: they share the resource's size limit with the code."""

import inspect
from pathlib import Path

from kubedag.definitions.dag import DAG
from kubedag.definitions.node import TaskNode

_DESCRIPTION_LIMIT = 200
_BUDGET = 48 * 1024
_CUT = "\n\n*The rest is left out, as the DAG's docs pass 48 KiB.*"


class Docs:
    def __init__(self, dag: DAG) -> None:
        self._folder = Path(dag.folder)
        self._room = _BUDGET
        self._owners: dict[str, str] = {}

    def fields(self, owner: str | None, doc: object, description: str | None = None) -> dict[str, str | None]:
        """`owner` is the id of a task or group. Many tasks may come from one function, and its doc is written once."""
        text = self._text(doc)
        description = description or summary(text)
        if not text or text == description:
            return {"description": description}
        if text in self._owners:
            return {"description": description, "sameDocAs": self._owners[text]}
        data = text.encode(errors="replace")
        kept, self._room = data[: self._room].decode(errors="ignore"), max(self._room - len(data), 0)
        if owner and kept:
            self._owners[text] = owner
        return {"description": description, "doc": kept and kept + _CUT * (len(kept) < len(text))}

    def _text(self, doc: object) -> str:
        text = inspect.cleandoc(doc).strip() if isinstance(doc, str) else ""
        if not text.endswith(".md") or len(text.split()) > 1:
            return text
        try:
            return (self._folder / text).read_text(encoding="utf-8").strip()
        except (OSError, ValueError):
            return ""


def doc_of(task: TaskNode) -> object:
    """As Markdown."""
    other = {"json": task.doc_json, "yaml": task.doc_yaml, "rst": task.doc_rst}
    blocks = (f"````{kind}\n{inspect.cleandoc(text)}\n````" for kind, text in other.items() if isinstance(text, str))
    return task.doc_md or task.doc or "\n\n".join(blocks)


def summary(doc: str) -> str | None:
    """The first paragraph, on one line."""
    paragraph = inspect.cleandoc(doc).strip().partition("\n\n")[0]
    text = "" if paragraph.startswith("```") else " ".join(word for word in paragraph.split() if word.strip("#"))
    return text if len(text) <= _DESCRIPTION_LIMIT else text[: _DESCRIPTION_LIMIT - 3] + "..."
