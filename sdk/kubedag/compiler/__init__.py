"""Turns a DAG into the spec of a DAG resource: its graph and settings, and none of its tasks' argument values."""

from kubedag.compiler.sources import sources_of
from kubedag.compiler.spec import Compiled, compile_dag

__all__ = ["Compiled", "compile_dag", "sources_of"]
