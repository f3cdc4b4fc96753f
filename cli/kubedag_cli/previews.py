"""The preview that a task stored with its value."""

import json

from kubedag.wire import MAX_PREVIEW, Stored
from kubedag.xcom import Unreadable
from kubedag.xcom.previews import Preview
from kubedag_controller.resources.shapes import check_shape
from kubedag_controller.runs.reader import Reader


async def stored_preview(reader: Reader, stored: Stored) -> Preview | None:
    """Raises Unreadable."""
    text: str | bytes | None = stored.get("preview")
    if size := stored.get("preview_size"):
        text = await reader.read(stored["object"], stored["size"], min(size, MAX_PREVIEW))
    if text:
        try:
            found: Preview = json.loads(text)
            check_shape(Preview, found, "preview")
        except (ValueError, RecursionError) as error:
            raise Unreadable(f"its preview is damaged: {error}") from None
        return found
    return None
