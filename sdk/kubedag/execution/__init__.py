"""Carries out one attempt of one task instance, in whatever process the runner gives it."""

from kubedag.execution.attempt import run_attempt
from kubedag.execution.load import load_dag

__all__ = ["load_dag", "run_attempt"]
