# Params, Bash, per-task resources, and a DAGRun in the same file.
apiVersion: kubedag.io/v1alpha1
kind: DAG
metadata:
  name: word-count
spec:
  params:
    - name: lines
      default: [hello world]
      schema: {type: array, items: {type: string}}
  defaults:
    retries: 2
    retryDelay: 10s
  tasks:
    - id: count
      expand:
        LINE: {fromParam: lines}
      bash: echo "$LINE" | wc -w
      timeout: 1m
    - id: report
      args:
        counts: {fromTask: count}
        day: "{{ ds }}"
      resources:
        limits: {memory: 256Mi}
      env:
        - {name: UNIT, value: words}
      python: |
        import os

        def report(counts, day):
            return f"{sum(map(int, counts))} {os.environ['UNIT']} on {day}"
---
apiVersion: kubedag.io/v1alpha1
kind: DAGRun
metadata:
  name: word-count-1
spec:
  dag: word-count
  conf:
    lines: [to be or not to be, that is the question]
