"""A config dict that drives a chain of maps: one key says what to map over, and the whole dict goes to each."""

from kubedag import dag, task


@task
def load_config() -> dict:
    return {"batches": [10, 20, 30], "factor": 3, "threshold": 50}


@task
def scale(batch: int, config: dict) -> int:
    return batch * config["factor"]


@task
def classify(value: int, config: dict) -> str:
    return "large" if value > config["threshold"] else "small"


@task
def count(labels: list[str]) -> str:
    return f"{labels.count('large')} large and {labels.count('small')} small"


@dag()
def config_driven():
    config = load_config()
    scaled = scale.map(batch=config["batches"], config=config)
    count(classify.map(value=scaled, config=config))


config_driven()
