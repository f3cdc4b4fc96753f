"""Several sources, extracted with retries, split into valid and invalid records, and transformed one by one."""

from datetime import timedelta

from kubedag import dag, task

RECORDS = {
    "shop": [{"name": "ada", "age": 36}, {"name": "", "age": 41}],
    "app": [{"name": "alan", "age": 41}, {"name": "grace", "age": 85}],
    "fair": [{"name": "edsger", "age": -1}],
}


@task(retries=2, retry_delay=timedelta(seconds=1))
def extract(source: str, ti=None) -> list[dict]:
    if source == "app" and ti.try_number == 1:
        raise ConnectionError("the app's API is having a bad moment")
    return RECORDS[source]


@task
def validate(records: list[dict]) -> tuple[list[dict], list[dict]]:
    valid = [record for record in records if record["name"] and record["age"] >= 0]
    return valid, [record for record in records if record not in valid]


@task
def transform(record: dict) -> str:
    return record["name"].title()


@task
def report(names: list[str], rejected: list[dict]) -> str:
    return f"loaded {', '.join(names)}; rejected {len(rejected)}"


@dag()
def validate_sources():
    valid, invalid = validate.expand(extract.expand(list(RECORDS)))
    report(transform.expand(valid.flatten()), invalid.flatten())


validate_sources()
