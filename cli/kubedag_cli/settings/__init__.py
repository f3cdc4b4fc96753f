"""Connections and Variables, as the `kubedag` command reads and writes them."""
