"""The `kubedag` command."""
