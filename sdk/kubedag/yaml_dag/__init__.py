"""Builds the SDK's objects from a spec that was written by hand, so that one way of running tasks serves both."""

from kubedag.yaml_dag.build import build_dag

__all__ = ["build_dag"]
