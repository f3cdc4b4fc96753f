"""The web UI: a server that is a client of the cluster like the other verbs, and the pages in `static`."""
