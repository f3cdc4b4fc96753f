"""What a DAG file builds: DAGs, groups, operators and the references between them."""
