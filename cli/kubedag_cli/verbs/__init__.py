"""What the verbs do. Their flags are in `commands`, which imports these only when one is called."""
