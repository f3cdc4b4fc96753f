"""What talks to a cluster, as the user. It needs the `cluster` extra, and Kubernetes RBAC decides what is allowed."""
