# Prometheus rules. The chart makes its PrometheusRule from this file, with the job of its own ServiceMonitor.
groups:
  - name: kubedag-controller
    rules:
      - alert: KubedagNoLeader
        expr: absent(kubedag_leader{job="kubedag"} == 1)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "No controller leads, or none can be scraped. No task starts."
      - alert: KubedagLeaderFlapping
        expr: >-
          max(max_over_time(kubedag_leader_epoch{job="kubedag"}[30m]))
          - min(min_over_time((kubedag_leader_epoch{job="kubedag"} > 0)[30m:1m])) > 3
        labels: {severity: warning}
        annotations:
          summary: "The leader has changed more than three times in half an hour. Look for restarts and memory kills."
      - alert: KubedagJournalStalled
        expr: max(kubedag_journal_wait_seconds{job="kubedag"}) > 60
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "A journal write has been under way for {{ $value | humanizeDuration }}. Its run stands still."
      - alert: KubedagJournalSlow
        expr: >-
          histogram_quantile(0.9, sum by (le) (rate(kubedag_journal_commit_seconds_bucket{job="kubedag"}[10m]))) > 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The bucket takes over a second for a write, and each task waits for several."
      - alert: KubedagBucketErrors
        expr: sum(rate(kubedag_bucket_errors_total{job="kubedag"}[5m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Requests to the bucket keep failing. The controller's log says why."
      - alert: KubedagKubernetesErrors
        expr: sum by (kind) (rate(kubedag_kubernetes_errors_total{job="kubedag"}[5m])) > 0.05
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Requests to the API server keep failing as {{ $labels.kind }}."
      - alert: KubedagInternalErrors
        expr: sum(increase(kubedag_log_messages_total{job="kubedag", level="error"}[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: "The controller has logged an error."
      - alert: KubedagAtPodLimit
        expr: sum(kubedag_pods{job="kubedag"}) >= max(kubedag_max_pods{job="kubedag"})
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "All the Pods that maxPods allows have been in use for half an hour."
      - alert: KubedagSlowPodStarts
        expr: histogram_quantile(0.9, sum by (le) (rate(kubedag_pod_start_seconds_bucket{job="kubedag"}[15m]))) > 120
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "One task Pod in ten takes over two minutes to start."
      - alert: KubedagLineageDropped
        expr: sum by (outcome) (increase(kubedag_lineage_events_total{job="kubedag", outcome!="sent"}[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: "OpenLineage events are being dropped as {{ $labels.outcome }}."
  - name: kubedag-dags
    rules:
      - alert: KubedagDagFailing
        expr: sum by (namespace, dag) (kubedag_failing_dags{job="kubedag"}) > 0
        labels: {severity: warning}
        annotations:
          summary: "The last run of {{ $labels.namespace }}/{{ $labels.dag }} failed."
      - alert: KubedagDagBroken
        expr: sum by (namespace, dag) (kubedag_dags{job="kubedag", state="broken"}) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.namespace }}/{{ $labels.dag }} is invalid, lacks a Pool or cannot be scheduled. Its conditions say which."
      - alert: KubedagRunLate
        expr: sum by (namespace, dag) (kubedag_late_runs{job="kubedag", dag!="_trial"}) > 0
        labels: {severity: warning}
        annotations:
          summary: "A run of {{ $labels.namespace }}/{{ $labels.dag }} has missed an SLA or a deadline."
      - alert: KubedagScheduleBehind
        expr: max by (namespace, dag) (kubedag_schedule_overdue_seconds{job="kubedag"}) > 900
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "A tick of {{ $labels.namespace }}/{{ $labels.dag }} has been due for {{ $value | humanizeDuration }} and has no run."
      - alert: KubedagPodsBlocked
        expr: sum by (namespace, dag) (kubedag_pods{job="kubedag", state="blocked", dag!="_trial"}) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Pods of {{ $labels.namespace }}/{{ $labels.dag }} cannot start. The run's status says why."
      - alert: KubedagPoolBacklog
        expr: sum by (namespace, pool) (kubedag_pool_queued_instances{job="kubedag"}) > 0
        for: 1h
        labels: {severity: info}
        annotations:
          summary: "Instances have been queued for the Pool {{ $labels.namespace }}/{{ $labels.pool }} for an hour."
