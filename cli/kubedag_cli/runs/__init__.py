"""A run as the verbs and the UI see it, on this machine or on a cluster."""
