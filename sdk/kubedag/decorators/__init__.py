"""TaskFlow: decorators that turn functions into tasks, groups and DAGs."""
