"""The DAG and DAGRun resources: their models, their validation and their CRDs."""
