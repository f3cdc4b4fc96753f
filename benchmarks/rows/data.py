"""Much data: what is read from the bucket, how long it takes, and where it passes."""

import base64
import json
import os
import re
import time

import boto3
from botocore.config import Config

from benchmarks.cluster import compiled
from benchmarks.commands import DAGS
from benchmarks.release import Component, kubectl
from benchmarks.sitting import Sitting
from benchmarks.table import Lines, figure, within

MB = 10**6


async def long_list(sitting: Sitting) -> Lines:
    cluster, store, size = sitting.cluster, Component("store"), sitting.scaled(200) * MB
    dag = await cluster.install(compiled(DAGS / "long_list.py", "long_list", reuse=True))
    # Items under 64 KiB come through the controller's cache, and larger ones straight from the bucket.
    for length in (50_000, 500_000):
        _, before = store.traffic()
        await cluster.time(dag, count=size // length, length=length)
        work = f"Map over {size // length:,} items of {length // 1000} kB: read from the bucket"
        yield within(work, (store.traffic()[1] - before) / MB, "the list", size / MB, "MB", times=3)


async def large_values(sitting: Sitting) -> Lines:
    cluster, controller, size = sitting.cluster, Component("controller"), sitting.scaled(1000) * MB
    await cluster.settle()
    plain = _plain_round_trip(size)
    for kind, name in (("bytes", "bytes"), ("frame", "data frame")):
        work = f"{size // MB:,} MB of {name}" if kind == "bytes" else f"{size // MB:,} MB {name}"
        dag = await cluster.install(compiled(DAGS / "large_values.py", kind, reuse=True))
        await cluster.settle()
        before = sum(controller.traffic())
        run = await cluster.start(dag, size=size)
        await cluster.finish(run)
        passed = sum(controller.traffic()) - before
        logs = await cluster.log(run, "make") + await cluster.log(run, "take")
        (made, taken), peaks = (map(float, re.findall(rf"^{key}: (.+)", logs, re.M)) for key in ("held", "peak"))
        yield within(f"{work}: from task to task", taken - made, "boto3", plain, "s", times=2)
        yield within(f"{work}: runner's peak memory", max(peaks) / MB, "the value", size / MB, "MB", times=2.5)
        yield figure(f"{work}: all of the controller's traffic", passed / MB, "MB", under=1)


def _plain_round_trip(size: int) -> float:
    """Seconds for one `put_object` and one `get_object` on the release's own store."""
    store = Component("store").pod
    variables = {each["name"]: each for each in store["spec"]["containers"][0]["env"]}

    def secret(name: str) -> str:
        source = variables[name]["valueFrom"]["secretKeyRef"]
        data = json.loads(kubectl("get", "secret", source["name"], "-o", "json"))["data"]
        return base64.b64decode(data[source["key"]]).decode()

    client = boto3.client(
        "s3",
        endpoint_url=f"http://{store['status']['podIP']}:8333",
        region_name="us-east-1",
        aws_access_key_id=secret("AWS_ACCESS_KEY_ID"),
        aws_secret_access_key=secret("AWS_SECRET_ACCESS_KEY"),
        config=Config(proxies={}),
    )
    bucket, key, data = "kubedag", "benchmark", os.urandom(size // 1000) * 1000
    began = time.monotonic()
    client.put_object(Bucket=bucket, Key=key, Body=data)
    back = client.get_object(Bucket=bucket, Key=key)["Body"].read()
    seconds = time.monotonic() - began
    client.delete_object(Bucket=bucket, Key=key)
    assert back == data
    return seconds
