"""A run's news as OpenLineage events. The DAG is a job and each task is one; each try is a run of its task."""

import hashlib
import json
import uuid
from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from functools import cached_property
from typing import Any, Final, Literal

from kubedag.names import normal_uri
from kubedag.version import __version__
from kubedag.wire import AssetEvent, Result
from kubedag_controller.catalog.assets import named, names_of
from kubedag_controller.engine.instance import Instance
from kubedag_controller.engine.news import AttemptNews, EmptySuccess, News, RunNews
from kubedag_controller.lineage.datasets import DatasetName, of_uri
from kubedag_controller.resources.dag import Dataset
from kubedag_controller.runs.herald import DROPPED
from kubedag_controller.runs.run import Run
from kubedag_controller.runs.summary import summarize

Json = dict[str, Any]
EventType = Literal["START", "COMPLETE", "FAIL", "ABORT"]
LatestEvents = Callable[[str], list[AssetEvent]]
"""The latest event under a name, if there is one."""

PRODUCER: Final = f"pkg:pypi/kubedag@{__version__}"
_SPEC: Final = "https://openlineage.io/spec"
_CORE: Final = f"{_SPEC}/2-0-2/OpenLineage.json#/$defs"
_VERSIONS: Final = {
    "DocumentationJobFacet": "1-1-0",
    "ErrorMessageRunFacet": "1-0-1",
    "JobTypeJobFacet": "2-0-4",
    "NominalTimeRunFacet": "1-0-1",
    "ParentRunFacet": "1-2-0",
    "ProcessingEngineRunFacet": "1-1-1",
    "TagsJobFacet": "1-0-0",
}
_MAX_TEXT: Final = 8192


def event_type(news: News, run: Run) -> EventType | None:
    """None for what OpenLineage has no word for, such as a pause within a try, or a callback."""
    match news:
        case RunNews("began" | "reopened"):
            return "START"
        case RunNews("ended") if not run.engine.cancelled:
            return "COMPLETE" if run.engine.success else "FAIL"
        case RunNews():
            return "ABORT"
        case EmptySuccess(_, instance):
            task = instance.node.spec
            return "COMPLETE" if task.inlets or task.outlets or task.reads or task.writes else None
        case AttemptNews(kind, _, instance) if kind == "resumed" or instance.callback or instance.is_placeholder:
            return None
        case AttemptNews("started"):
            return "START"
        case AttemptNews("ended", _, _, attempt):
            assert attempt.result
            if attempt.unfinished:
                return None
            return "COMPLETE" if attempt.result["outcome"] in ("success", "skipped") else "FAIL"
        case _:
            return "ABORT"


class Events:
    """Of one run."""

    def __init__(self, run: Run, namespace: str, latest: LatestEvents) -> None:
        self._run = run
        self._header = run.header
        self._namespace = namespace
        self._latest = latest

    def of(self, news: News, kind: EventType) -> Json:
        if isinstance(news, RunNews):
            return self._of_run(news, kind)
        instance, task = news.instance, news.instance.node.spec
        result: Result = {"outcome": "success"}
        own: Json = {"task": task.id, "index": instance.index}
        facets: Json = {"parent": _facet("ParentRunFacet", **self._parent)}
        if isinstance(news, EmptySuccess):
            # It has no tries, and only an action can make it succeed again.
            run_id = self._id("empty", task.id, instance.index, len(self._run.changes))
        else:
            own["try"] = news.attempt.try_number
            run_id = self._id("try", task.id, instance.index, news.attempt.try_number)
            if news.kind == "ended" and news.attempt.result:
                result = news.attempt.result
                own["outcome"] = result["outcome"]
            if kind in ("FAIL", "ABORT"):
                facets["errorMessage"] = _error(news.reason or result.get("error", ""), result.get("traceback"))
        event = self._event(kind, news.at, run_id, facets, own)
        event["job"] = self._job(f"{self._header.dag_id}.{task.id}", "TASK", task.description)
        if result["outcome"] != "skipped":
            event |= self._datasets(instance, result)
        return event

    def _of_run(self, news: RunNews, kind: EventType) -> Json:
        spec, facets = self._run.spec, {}
        if kind in ("FAIL", "ABORT"):
            why = DROPPED if news.kind == "dropped" else summarize(self._run.engine).message
            facets["errorMessage"] = _error(why or "")
        job = self._job(self._header.dag_id, "DAG", spec.description)
        if spec.tags:
            job["facets"]["tags"] = _facet("TagsJobFacet", tags=[{"key": tag, "value": tag} for tag in spec.tags])
        return self._event(kind, news.at, self._parent["run"]["runId"], facets, {}) | {"job": job}

    def _event(self, kind: EventType, at: float, run_id: str, facets: Json, own: Json) -> Json:
        header = self._header
        start, end = header.interval or (header.logical_date, header.logical_date)
        own |= {"namespace": header.namespace, "name": header.name, "runId": header.run_id, "runType": header.run_type}
        facets |= {
            "nominalTime": _facet("NominalTimeRunFacet", nominalStartTime=start, nominalEndTime=end),
            "processing_engine": _facet("ProcessingEngineRunFacet", name="kubedag", version=__version__),
            "kubedag_run": {"_producer": PRODUCER, "_schemaURL": f"{_CORE}/RunFacet", **own},
        }
        return {
            "eventType": kind,
            "eventTime": datetime.fromtimestamp(at, UTC).isoformat(),
            "producer": PRODUCER,
            "schemaURL": f"{_CORE}/RunEvent",
            "run": {"runId": run_id, "facets": facets},
            "inputs": [],
            "outputs": [],
        }

    def _job(self, name: str, kind: str, description: str | None) -> Json:
        facets = {"jobType": _facet("JobTypeJobFacet", processingType="BATCH", integration="KUBEDAG", jobType=kind)}
        if description:
            facets["documentation"] = _facet("DocumentationJobFacet", description=_text(description))
        return {"namespace": self._namespace, "name": name, "facets": facets}

    @cached_property
    def _parent(self) -> Json:
        # To OpenLineage an end is final, so a run that goes on after its end is another.
        run = {"runId": self._id("run", self._run.reopened)}
        parent = {"run": run, "job": {"namespace": self._namespace, "name": self._header.dag_id}}
        return parent | {"root": parent}

    def _id(self, *parts: object) -> str:
        """A UUID of version 7 that any leader arrives at: the run's creation time, then a hash."""
        header = self._header
        milliseconds = int(datetime.fromisoformat(header.created).timestamp() * 1000) % 2**48
        digest = hashlib.sha256(json.dumps([header.namespace, header.lasting_id, *parts]).encode()).digest()
        data = bytearray(milliseconds.to_bytes(6) + digest[:10])
        data[6], data[8] = 0x70 | data[6] & 0x0F, 0x80 | data[8] & 0x3F
        return str(uuid.UUID(bytes=bytes(data)))

    def _datasets(self, instance: Instance, result: Result) -> Json:
        task, uris = instance.node.spec, self._run.spec.asset_names
        updated = (update["asset"] for update in result.get("updates", ()))
        written = (named({"asset": name}, uris)["asset"] for name in (*task.outlets, *updated))
        read = (uri for name in task.inlets for uri in self._resolve(name))
        return {"inputs": self._listed(read, task.reads), "outputs": self._listed(written, task.writes)}

    def _resolve(self, name: str) -> list[str]:
        """A name or an alias stands for the assets whose events started the run, or else for the one updated last."""
        uri = normal_uri(self._run.spec.asset_names.get(name, name))
        if "://" in uri:
            return [uri]
        events = [event for event in self._header.events if uri in names_of(event)] or self._latest(uri)
        return [event["asset"] for event in events] or [uri]

    def _listed(self, uris: Iterable[str], others: list[Dataset]) -> list[Json]:
        names = [of_uri(uri, self._namespace) for uri in uris]
        for each in others:
            names.append(DatasetName(each.namespace, each.name) if each.namespace else of_uri(each.name, "file"))
        return [name._asdict() for name in dict.fromkeys(names)]


def _facet(schema: str, **fields: Any) -> Json:
    url = f"{_SPEC}/facets/{_VERSIONS[schema]}/{schema}.json#/$defs/{schema}"
    return {"_producer": PRODUCER, "_schemaURL": url, **fields}


def _error(message: str, traceback: str | None = None) -> Json:
    trace = {"stackTrace": _text(traceback[-_MAX_TEXT:])} if traceback else {}
    return _facet("ErrorMessageRunFacet", message=_text(message), programmingLanguage="python", **trace)


def _text(text: str) -> str:
    """PostgreSQL, where many receivers keep events, refuses JSON with a NUL or half a surrogate pair."""
    return text[:_MAX_TEXT].encode(errors="replace").decode().replace("\0", "?")
