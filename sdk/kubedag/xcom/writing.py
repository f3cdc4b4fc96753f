"""Stores a value: as text that rides with the result if it is small, and otherwise as one object."""

import json
from typing import Any

from kubedag.channel import Objects
from kubedag.collector import collector_paused
from kubedag.masking import known_secrets
from kubedag.wire import MAX_PREVIEW, Stored
from kubedag.xcom import layout
from kubedag.xcom.errors import Unstorable
from kubedag.xcom.records import Part, RecordWriter, inline
from kubedag.xcom.sequences import LazySequence
from kubedag.xcom.tree import MARK, Walker, is_plain


@collector_paused
def encode(
    value: Any, *, objects: Objects, label: str, inline_limit: int, text_keys: bool = False, shown: bool = False
) -> Stored:
    """Raises `Unstorable` before anything is written. A value that may be `shown` gets a preview if it needs one."""
    try:
        tree = value if is_plain(value) else Walker(text_keys=text_keys).tree(value)
    except RecursionError:
        raise Unstorable(value, "it is nested too deeply") from None
    form, content = _form(tree)

    writer = RecordWriter()
    offsets = [0]
    if form in layout.CONTAINERS:
        width = 2 if form == "dict" else 1
        step = layout.items_per_record(len(content) // width) * width
        for start in range(0, len(content), step):
            writer.add(content[start : start + step])
            offsets.append(writer.size)
    else:
        writer.add([tree])

    # Going through a lazy sequence again would fetch and compute its items again.
    seen = tree if isinstance(value, LazySequence) else value
    stored: Stored
    # The text can be a little shorter than the records, which spell out where attachments are.
    if writer.size <= 2 * inline_limit and _fits(text := inline(tree), inline_limit):
        stored = {"format": layout.format_of(layout.SINGLE), "text": text}
        if shown and (writer.is_binary or _holds_secret(writer.finish())):
            stored["preview"] = _preview(seen, label, room=inline_limit, is_json=not writer.is_binary)
        return stored
    stored = {"format": layout.format_of(form)}
    parts = writer.finish()
    if form in layout.CONTAINERS:
        parts.append(layout.pack_offsets(offsets))
        stored["items"] = len(content) // width
    elif form != layout.SINGLE:
        parts = [content]
    stored["size"] = sum(map(len, parts))
    if shown and (writer.is_binary or stored["size"] > layout.PREVIEWED_FROM or _holds_secret(parts)):
        is_json = not writer.is_binary and (form != "dict" or (step == width and set(map(type, content[::2])) == {str}))
        parts.append(_preview(seen, label, room=None, is_json=is_json).encode())
        stored["preview_size"] = len(parts[-1])
    stored["object"] = objects.write(label, parts)
    return stored


def _holds_secret(parts: list[Part]) -> bool:
    if not (secrets := known_secrets()):
        return False
    text = b"".join(parts).decode(errors="replace")
    return any(secret in text for secret in secrets)


def _preview(value: Any, key: str, *, room: int | None, is_json: bool) -> str:
    from kubedag.xcom.previews import ROOM, preview

    found = preview(value, key, room or ROOM) | {"is_json": is_json}
    text = json.dumps(found, separators=(",", ":"))
    return text if len(text) <= MAX_PREVIEW else json.dumps({"summary": found["summary"], "is_json": is_json})


def _form(tree: Any) -> tuple[str, Any]:
    """How the tree is laid out in an object, and what goes there."""
    if isinstance(tree, list) and tree:
        return "list", tree
    if isinstance(tree, dict) and tree:
        key, payload = next(iter(tree.items()))
        if len(tree) > 1 or not key.startswith(MARK):
            return "dict", [each for pair in tree.items() for each in pair]
        if payload and (key[1:] in layout.CONTAINERS or isinstance(payload, memoryview)):
            return key[1:], payload
    return layout.SINGLE, tree


def _fits(text: str, limit: int) -> bool:
    try:
        return len(text.encode()) <= limit
    except UnicodeEncodeError:
        # Surrogates would not survive the JSON that carries results: two in a row come back as one character.
        return False
