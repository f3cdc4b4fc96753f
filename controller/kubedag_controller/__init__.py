"""Decides what runs when, and remembers what happened. It runs no user code."""
