"""Airflow-style DAGs on Kubernetes."""
