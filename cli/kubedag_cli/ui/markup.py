"""Users' source and Markdown as trees of plain text, from which the page builds elements. No HTML is made or read."""

import json
import re
from collections.abc import Iterator
from itertools import groupby
from typing import Any, Final

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode
from pygments.lexers import find_lexer_class_for_filename
from pygments.token import Token

_PAGE_LINES: Final = 2000
_PAGE_CHARACTERS: Final = 70_000
_LINE: Final = 2000
_DOC: Final = 50_000
_TREE_BYTES: Final = 620_000
_KINDS: Final = {
    Token.Comment: "c",
    Token.Keyword: "k",
    Token.Operator.Word: "k",
    Token.Name.Tag: "f",
    Token.Name.Function: "f",
    Token.Name.Class: "f",
    Token.Name.Decorator: "d",
    Token.Name.Builtin: "b",
    Token.Literal.String: "s",
    Token.Literal.Number: "n",
}
_MARKDOWN: Final = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])


def highlighted(text: str, name: str, line: int) -> dict[str, Any]:
    """The page that holds this line. A line is a list of pieces, each a kind and a text."""
    lines = [each[:_LINE] + "…" * (len(each) > _LINE) for each in re.split(r"\r\n|\r|\n", text)]
    del lines[len(lines) - (not lines[-1]) :]
    first, end, size = 0, len(lines), 0
    for number, each in enumerate(lines):
        if (size := size + len(each)) > _PAGE_CHARACTERS or number - first == _PAGE_LINES:
            if number >= line:
                end = number
                break
            first, size = number, len(each)
    shown: list[list[tuple[str, str]]] = [[]]
    for kind, pieces in groupby(_tokens("\n".join(lines[first:end]), name), lambda token: token[0]):
        for position, part in enumerate("".join(piece for _, piece in pieces).split("\n")):
            if position:
                shown.append([])
            if part:
                shown[-1].append((kind, part))
    return {"first": first + 1, "total": len(lines), "lines": shown[: end - first]}


def _tokens(text: str, name: str) -> Iterator[tuple[str, str]]:
    # Other lexers have patterns that an unlucky file keeps busy for minutes.
    is_known = name.endswith((".py", ".yaml", ".yml", ".json", ".sql", ".sh", ".toml"))
    if not (is_known and (lexer := find_lexer_class_for_filename(name))):
        yield "", text
        return
    for token, piece in lexer(stripnl=False).get_tokens(text):
        yield next((_KINDS[each] for each in token.split() if each in _KINDS), ""), piece


def markdown(text: str) -> list[Any]:
    """Each node is a text, or a tag, an attribute (a link's address, a list's start) and a list of nodes."""
    text = text[:_DOC] + "…" * (len(text) > _DOC)
    tree = _nodes(SyntaxTreeNode(_MARKDOWN.parse(text)))
    # Links by reference and tables can multiply a text.
    return tree if len(json.dumps(tree)) <= _TREE_BYTES else [["pre", None, [text]]]


def _nodes(parent: SyntaxTreeNode, depth: int = 0) -> list[Any]:
    nodes: list[Any] = []
    for node in parent.children if depth < 40 else ():
        if node.type in ("text", "softbreak"):
            nodes.append(node.content or " " * (node.type == "softbreak"))
        elif node.type in ("fence", "code_block", "code_inline"):
            nodes.append(["code" if node.type == "code_inline" else "pre", None, [node.content]])
        elif node.type == "inline" or node.hidden:
            nodes += _nodes(node, depth + 1)
        elif node.type == "image":
            # The page fetches nothing from elsewhere.
            nodes.append(["a", node.attrs["src"], _nodes(node, depth + 1) or ["image"]])
        else:
            nodes.append([node.tag, node.attrs.get("href", node.attrs.get("start")), _nodes(node, depth + 1)])
    return nodes
