"""What outlives runs and DAG resources, in one journal per namespace: ticks, history and asset events."""
