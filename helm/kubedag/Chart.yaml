apiVersion: v2
name: kubedag
description: "Airflow-style DAGs as a Kubernetes operator: one controller, one bucket, no database."
type: application
# `make generate` copies these two from sdk/kubedag/version.py.
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.29.0-0"
annotations: {artifacthub.io/license: Apache-2.0}
keywords: [airflow, dag, operator, pipeline, workflow]
