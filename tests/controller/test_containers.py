"""The controller's side of a container: when it launches one, the Pod, its ending and its log."""

import contextlib
import json
from types import SimpleNamespace
from unittest.mock import AsyncMock

import pytest

from kubedag.sieve import Sieve
from kubedag_controller.cluster import pod_status
from kubedag_controller.cluster.api import Refused, Unreachable
from kubedag_controller.cluster.container_log import ContainerLog
from kubedag_controller.cluster.container_manifest import container_manifest, container_name, order_from_spec, who_runs
from kubedag_controller.cluster.pod_manifest import pod_manifest
from kubedag_controller.engine.dispatcher import Dispatcher
from kubedag_controller.engine.launching import launch_of
from kubedag_controller.resources.problems import Invalid
from kubedag_controller.store.folder import FolderStore
from tests.controller.simulation import Simulation, new_run
from tests.controller.test_pods import CONFIG
from tests.e2e.dags import dag_resource
from tests.support import kubedag

LAUNCH = {"object": "order", "skip_on": [], "logs": True, "then": []}
PLAIN = {"id": "a", "container": {"image": "i"}}


def first(run):
    return next(iter(run.engine.table))


@pytest.mark.parametrize(
    ("more", "is_direct"),
    [
        ({"args": {"A": "text"}}, True),
        ({"args": {"A": "{{ ds }}"}}, False),
        ({"args": {"A": [1]}}, False),
        ({"container": {"image": "i", "args": ["{% if 1 %}x{% endif %}"]}}, False),
        ({"expand": {"A": ["x"]}}, False),
    ],
)
def test_only_a_container_with_something_to_render_needs_a_runner_first(more, is_direct):
    assert bool(launch_of(first(new_run(PLAIN | more, code=None)))) == is_direct


def test_a_lost_container_is_launched_again_but_a_retry_renders_afresh():
    simulation = Simulation({"id": "a", "retries": 1, "retryDelay": 0})
    instance, launches, names = first(simulation.run), [], set()
    for outcome, more in (("waiting", {"launch": LAUNCH}), ("interrupted", {}), ("failed", {})):
        simulation.play("a", outcome, **more)
        launches.append(launch_of(instance))
        names |= {container_name(simulation.run, instance), container_name(simulation.run, instance)}
    assert (launches, len(names)) == ([LAUNCH, LAUNCH, None], 3)


def test_a_reused_runner_is_not_given_the_container_which_still_needs_the_pool():
    simulation, dispatcher = Simulation({"id": "a", "reusePods": True, "pool": "p"}), Dispatcher(max_workers=9)
    pool = dispatcher.pool("", "p")
    pool.capacity = 1
    dispatcher.add_run("run", limit=9)
    dispatcher.enqueue("run", [first(simulation.run)])
    (runner,) = dispatcher.plan(0).launch
    simulation.start(runner.instance)
    dispatcher.finish(runner, 0)
    dispatcher.enqueue("run", simulation.end(first(simulation.run), "waiting", launch=LAUNCH).queued)
    plan = dispatcher.plan(0)
    assert (plan.feed, [slot.reusable for slot in plan.launch], pool.used) == ([], [False], 1)


def test_taking_a_value_that_is_not_collected_is_an_error():
    with pytest.raises(Invalid, match="give its container `xcom: true`"):
        new_run(PLAIN, {"id": "b", "bash": "true", "args": {"A": {"fromTask": "a"}}}, code=None)


def test_a_local_run_says_that_it_needs_a_cluster(write):
    done = kubedag("run", write(json.dumps(dag_resource("d", PLAIN)), "d.yaml"))
    assert done.returncode == 1
    assert "needs a cluster: use `kubedag run --cluster`" in done.stdout + done.stderr


def ordered(container=None, launch=None, metadata=None, **spec):
    run = new_run({"id": "a", "resources": {"limits": {"cpu": 1}}}, defaults={"imagePullSecrets": [{"name": "s"}]})
    pod = {"metadata": metadata or {}, "spec": {"containers": [{"name": "task", "image": "i", **(container or {})}]}}
    pod["spec"] |= spec
    order = {"pod": pod, "secret": {}, "hidden": [], "options": {}}
    config = CONFIG.model_copy(update={"env_from": [{"secretRef": {"name": "connections"}}]})
    return container_manifest("pod", run, first(run), config, launch=LAUNCH | (launch or {}), order=order)


def test_the_default_pod_is_restricted_and_gets_no_token_or_connections():
    spec = ordered({"resources": {"limits": {"memory": "64Mi"}}}, {"value": "file"})["spec"]
    (main,), (collector,) = spec["containers"], spec["initContainers"]
    assert spec["securityContext"] == {"runAsNonRoot": True, "seccompProfile": {"type": "RuntimeDefault"}}
    hardened = {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}}
    assert main["securityContext"] == collector["securityContext"] == hardened
    assert (spec["automountServiceAccountToken"], main["env"], main.get("envFrom")) == (False, [], None)
    assert [each["name"] for each in spec["volumes"]] == ["kubedag-xcom"]
    assert main["resources"] == {"requests": {"cpu": "50m", "memory": "64Mi"}, "limits": {"memory": "64Mi"}}
    assert spec["imagePullSecrets"] == [{"name": "s"}]


@pytest.mark.parametrize(
    "how",
    [
        {"launch": {"as_root": True}},
        {"securityContext": {"runAsUser": 0}},
        {"container": {"securityContext": {"privileged": True}}},
    ],
)
def test_root_gets_a_containers_usual_rights(how):
    spec = ordered(**how)["spec"]
    assert "runAsNonRoot" not in spec["securityContext"]
    assert spec["containers"][0]["securityContext"].keys() <= {"privileged"}


def test_what_one_pod_showed_of_an_image_does_not_hold_for_a_pod_that_names_its_user():
    assert who_runs(ordered()) == who_runs(ordered({"args": ["other"]}))
    assert who_runs(ordered()) != who_runs(ordered(securityContext={"runAsUser": 1000}))


def test_an_order_cannot_leave_its_namespace_or_its_run():
    metadata = {"namespace": "kube-system", "name": "x", "finalizers": ["x"], "labels": {"kubedag.io/run-uid": "x"}}
    pod = ordered(metadata=metadata, restartPolicy="Always")
    assert (pod["metadata"]["namespace"], pod["metadata"]["name"], pod["spec"]["restartPolicy"]) == (
        "ns",
        "pod",
        "Never",
    )
    assert pod["metadata"]["labels"]["kubedag.io/run-uid"] == "uid" and "finalizers" not in pod["metadata"]


def test_a_yaml_tasks_gpu_and_sidecar_are_its_containers_and_not_its_runners():
    template = {"spec": {"containers": [{"name": "proxy", "image": "p"}]}}
    task = PLAIN | {"args": {"A": "$5"}, "resources": {"limits": {"nvidia.com/gpu": 1}}, "podTemplate": template}
    run = new_run(task, code=None)
    instance = first(run)
    order = order_from_spec(instance.node.spec)
    spec = container_manifest("pod", run, instance, CONFIG, launch=launch_of(instance), order=order)["spec"]
    (main,), (sidecar,) = spec["containers"], spec["initContainers"]
    assert (main["image"], main["resources"]["limits"]) == ("i", {"nvidia.com/gpu": 1})
    assert (main["env"], sidecar["restartPolicy"]) == ([{"name": "A", "value": "$$5"}], "Always")
    (runner,) = pod_manifest("pod", run, instance, CONFIG)["spec"]["containers"]
    assert (runner["image"], runner["resources"].get("limits")) == ("runner", None)


@pytest.mark.parametrize(
    ("code", "reason", "deleted_at", "outcome"),
    [
        (0, "Completed", None, "success"),
        (9, "Error", None, "skipped"),
        (1, "Error", None, "failed"),
        (137, "OOMKilled", None, "failed"),
        (0, "Completed", "00:00:35", "interrupted"),
        (0, "Completed", "00:00:45", "success"),
    ],
)
def test_an_exit_code_counts_unless_the_container_was_told_to_stop(code, reason, deleted_at, outcome):
    state = {"terminated": {"exitCode": code, "reason": reason, "finishedAt": "2026-01-02T00:00:10Z"}}
    deletion = {"deletionTimestamp": f"2026-01-02T{deleted_at}Z", "deletionGracePeriodSeconds": 30}
    pod = {
        "metadata": deletion if deleted_at else {},
        "spec": {"containers": [{"name": "task"}]},
        "status": {"phase": "Running", "containerStatuses": [{"name": "task", "state": state}]},
    }
    assert pod_status.container_ending(pod, [9])["outcome"] == outcome


class Replies:
    """An API server whose every reply is a list of pieces, among which an error breaks the connection."""

    def __init__(self, *replies):
        self._replies = iter(replies)
        self.count = 0

    @contextlib.asynccontextmanager
    async def open(self, *_, **__):
        pieces = iter(next(self._replies))
        self.count += 1

        async def readany():
            if isinstance(piece := next(pieces, b""), Exception):
                raise piece
            return piece

        yield SimpleNamespace(content=SimpleNamespace(readany=readany))


async def test_a_log_has_each_line_once_across_broken_connections_and_leaders(tmp_path):
    async def confirm():
        pass

    async def copy(*replies):
        options = {"url": "", "folder": "log/", "sieve": Sieve(lambda: ["secret"])}
        log = ContainerLog(
            Replies(*replies), SimpleNamespace(store=store, term=SimpleNamespace(confirm=confirm)), **options
        )
        await log.copy(lambda: True)
        await log.flush()

    store = FolderStore(tmp_path)
    lines = [(2, b"one\n"), (1, b"late\n"), (3, b"a secret\n"), (3, b"\xff\n"), (4, b"no end")]
    stamped = [b"2026-01-02T00:00:00.00000%d000Z %s" % line for line in lines]
    await copy([stamped[0], stamped[1], stamped[2][:35], Unreachable()], stamped[:4])
    await copy([b"".join(stamped)])
    chunks = [await store.get(key) for key in await store.keys("log/")]
    assert chunks == [b"one\nlate\na ***\n\xff\n", b"no end"]


LINE, GONE = b"2026-01-02T00:00:00Z one\n", Refused(404, b"gone")


@pytest.mark.parametrize(
    ("replies", "note"),
    [
        ([[LINE], [GONE]], ""),
        ([[LINE], [Refused(400, b"the container is terminated")], [GONE]], ""),
        ([[LINE, Unreachable()], [GONE]], "kubedag: the end of this log may be missing: gone\n"),
        ([[LINE], [Unreachable()], [GONE]], "kubedag: the end of this log may be missing: gone\n"),
    ],
)
async def test_a_pod_that_is_gone_leaves_a_doubt_only_if_its_log_was_not_followed_to_the_end(tmp_path, replies, note):
    api, result = Replies(*replies), {}
    log = ContainerLog(api, SimpleNamespace(store=FolderStore(tmp_path)), url="", folder="log/", sieve=Sieve(list))
    await log.copy(lambda: api.count >= len(replies) - 1)
    await log.close(result, 4096)
    assert result["log"] == "one\n" + note


async def test_a_secret_is_masked_where_a_chunk_ends_inside_it(tmp_path):
    store, result = FolderStore(tmp_path), {}
    conductor = SimpleNamespace(store=store, term=SimpleNamespace(confirm=AsyncMock()))
    api = Replies([b"2026-01-02T00:00:00Z " + b"." * 2**21 + b"sec", b"ret, not sec"])
    log = ContainerLog(api, conductor, url="", folder="log/", sieve=Sieve(lambda: ["secret"]))
    await log.copy(lambda: True)
    await log.close(result, 4096)
    [chunk] = [await store.get(key) for key in await store.keys("log/")]
    assert (chunk.strip(b"."), result["log"]) == (b"", "***, not sec")
