"""Answers `import airflow`, so that DAG files and Airflow's provider packages run on the SDK unchanged.

`paths` says what each of Airflow's names is here, and `finder` serves that table to the import system. The other
modules are the small things that such code imports from Airflow and that the SDK has no use for itself.
"""

from kubedag.airflow_compat.finder import NotProvided, ProviderMissing, install

__all__ = ["NotProvided", "ProviderMissing", "install"]
