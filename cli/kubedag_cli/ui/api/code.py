"""The source and docs of a DAG, or of the version of it that a run used."""

import asyncio
import json
from typing import Final

from aiohttp import web
from pydantic import BaseModel, Field

from kubedag_cli.runs.found import started
from kubedag_cli.ui import markup
from kubedag_cli.ui.code_files import CodeFiles
from kubedag_cli.ui.replies import query, reply
from kubedag_cli.ui.source import DAG, RUN, Missing, run_of, source_of, spec_of
from kubedag_controller.resources.dag import DagSpec, Group, Task

routes = web.RouteTableDef()

_MAX_FILES: Final = 2000
_DOCS_BYTES: Final = 300_000
_MAX_DOCS: Final = 100


class _Place(BaseModel):
    file: str = ""
    line: int = Field(1, ge=1)


class _Docs(BaseModel):
    task: str = ""
    offset: int = Field(0, ge=0)


async def _spec(request: web.Request) -> DagSpec:
    return await started(await run_of(request)).spec() if "run" in request.match_info else await spec_of(request)


async def _files(request: web.Request) -> CodeFiles:
    place = request.match_info
    return CodeFiles(await _spec(request), source_of(request), place["namespace"], place.get("dag"), place.get("run"))


@routes.get(f"{DAG}/files")
@routes.get(f"{RUN}/files")
async def files(request: web.Request) -> web.Response:
    names = await (await _files(request)).names()
    return reply({"names": [name[-250:] for name in names[:_MAX_FILES]], "total": len(names)})


@routes.get(f"{DAG}/source")
@routes.get(f"{RUN}/source")
async def source(request: web.Request) -> web.Response:
    place = query(request, _Place)
    file = await (await _files(request)).read(place.file)
    page = await asyncio.to_thread(markup.highlighted, file.text, file.language or file.name, place.line)
    return reply({"file": file.name, "note": file.note, **page})


@routes.get(f"{DAG}/docs")
@routes.get(f"{RUN}/docs")
async def docs(request: web.Request) -> web.Response:
    return reply(await asyncio.to_thread(_docs, await _spec(request), query(request, _Docs)))


def _docs(spec: DagSpec, asked: _Docs) -> dict[str, object]:
    items: list[Group | Task] = [*spec.groups, *spec.tasks]
    by_id = {item.id: item for item in items}
    if asked.task and asked.task not in by_id:
        raise Missing(f"there is no task or group {asked.task!r}")
    owners: dict[str, list[str]] = {}
    for item in [by_id[asked.task]] if asked.task else items:
        if text := by_id.get(item.same_doc_as or "", item).doc or item.description:
            owners.setdefault(text, []).append(item.id)
    own = None if asked.task else spec.doc or spec.description
    entries = [(own, list[str]())] * bool(own) + list(owners.items())
    shown: list[dict[str, object]] = []
    size = 0
    for text, ids in entries[asked.offset : asked.offset + _MAX_DOCS]:
        shown.append({"ids": ids[:5], "count": len(ids), "tree": markup.markdown(text or "")})
        # A text that gives little may still be slow to parse.
        if (size := size + max(len(text or ""), len(json.dumps(shown[-1])))) > _DOCS_BYTES:
            break
    return {"docs": shown, "total": len(entries)}
