"""Runs in progress: engines, journals and workers put together, the same on a cluster and locally."""
