"""Runs without a cluster: workers are processes, and the store is a folder."""
