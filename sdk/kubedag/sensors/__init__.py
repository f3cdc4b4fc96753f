"""Sensors: tasks that wait until something holds."""
