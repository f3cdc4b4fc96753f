"""Data frames through a custom XCom backend. Without one they travel as Parquet; this one keeps them readable."""

import io

import pandas as pd

from kubedag import BaseXCom, dag, task


class CsvBackend(BaseXCom):
    @staticmethod
    def serialize_value(value):
        return value.to_csv(index=False)

    @staticmethod
    def deserialize_value(result):
        return pd.read_csv(io.StringIO(result))


@task(xcom_backend="frame_statistics.CsvBackend")
def measurements() -> pd.DataFrame:
    return pd.DataFrame({"site": ["a", "a", "b", "b"], "level": [1.0, 3.0, 10.0, 20.0]})


@task
def means(frame: pd.DataFrame) -> pd.Series:
    return frame.groupby("site")["level"].mean()


@task
def report(by_site: pd.Series) -> str:
    return ", ".join(f"{site}: {level:g}" for site, level in by_site.items())


@dag()
def frame_statistics():
    report(means(measurements()))


frame_statistics()
