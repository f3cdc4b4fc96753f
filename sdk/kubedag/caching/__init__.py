"""Reuses a task's earlier result when its code and inputs are the same. Only tasks with `cache` import this."""

from kubedag.caching.cache import Cache

__all__ = ["Cache"]
