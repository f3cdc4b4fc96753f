"""A namespace at a glance, for the UI: its DAGs, their runs by tasks, and its assets. Each answer is one page."""
