# Namespaces where DAGs may live. They must exist; the controller gets a Role in each and no rights in others.
# An empty list means every namespace, through a ClusterRole.
namespaces: [default]

# The most task Pods that may exist at once, over all runs.
maxPods: 500

# How long a task's Pod may take to start before its try fails.
startGrace:
  # With a bad image, or a missing Secret or ConfigMap.
  broken: 2m
  # For any other reason: a node may be on its way, or a large image.
  pending: 30m

# An ended run that kubedag created is deleted, with its logs and XComs, once it is older than `age` or its DAG has
# `runs` newer ones. A DAG can set its own. DAGRuns that you apply yourself are never deleted.
retention:
  runs: 100 # how many to keep of each DAG
  age: 30d # how long to keep each

ui:
  # Serve the UI from the cluster, with sign-in by Kubernetes token. `kubedag ui` works without this.
  enabled: false
  # Where people open the UI, for `ti.log_url` and the link in alert mails. Empty means where `kubedag ui` serves.
  url: ""
  ingress:
    # An Ingress for the host of ui.url, which must begin with https.
    enabled: false
    className: "" # default: the cluster's
    # The certificate for that host. Default: the ingress controller's own.
    tlsSecretName: ""
    # For the ingress controller or cert-manager.
    annotations: {}
  # A Secret with tls.crt, tls.key and ca.crt. With it, the UI's Pod itself serves only TLS.
  tlsSecretName: ""
  resources:
    requests: {cpu: 50m, memory: 128Mi}
  podAnnotations: {}
  podLabels: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}
  priorityClassName: ""

# Where `make push` put the two images. The default names are those that `make kind` loads.
image:
  registry: localhost # with any path, as in registry.example.com/team
  tag: "" # default: the chart's appVersion

controller:
  image:
    repository: "" # default: <image.registry>/kubedag-controller
    tag: "" # default: image.tag
  imagePullPolicy: IfNotPresent
  imagePullSecrets: []
  # One replica leads and any others stand by.
  replicas: 1
  # A Secret with tls.crt, tls.key and ca.crt for <release>.<namespace>.svc. With it, the controller serves only TLS.
  tlsSecretName: ""
  logLevel: INFO # of the controller's own log
  logFormat: text # or json, for one object a line
  serviceAccount:
    # For workload identity, such as eks.amazonaws.com/role-arn.
    annotations: {}
  env: []
  resources:
    requests: {cpu: 100m, memory: 192Mi}
  podAnnotations: {}
  podLabels: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}
  priorityClassName: "" # default: one that the chart makes, of 1,000,000. It must be above that of any task

runner:
  # The image of tasks that name none.
  image:
    repository: "" # default: <image.registry>/kubedag-runner
    tag: "" # default: image.tag

# What every task's Pod starts from; a DAG and its tasks override it. The Secrets and ServiceAccounts
# named here are looked up in each DAG's own namespace.
taskDefaults:
  resources:
    requests: {cpu: 50m, memory: 128Mi}
  env: []
  serviceAccountName: "" # without one, a task has no API token
  imagePullSecrets: []
  # Pod metadata and spec to merge in. The task's container is named task.
  podTemplate: {}

# Pod defaults for the tasks of each `queue`, over taskDefaults. They take the same fields, and `image`.
#   gpu: {resources: {limits: {nvidia.com/gpu: 1}}}
queues: {}

# More Secrets and ConfigMaps with AIRFLOW_CONN_* and AIRFLOW_VAR_* keys, as in a container's envFrom. They are looked
# up in each DAG's namespace. kubedag-connections and kubedag-variables are always read if they exist, and win.
#   - secretRef: {name: warehouse, optional: true}
envFrom: []

# The bucket for journals, XComs and logs. To use your own, set seaweedfs.enabled to false.
store:
  bucket: kubedag # its name
  prefix: "" # put before every key, so that releases can share a bucket
  region: us-east-1 # which requests are signed for
  # Empty for AWS. Task Pods use it too, so give a Service in full: http://minio.storage.svc:9000
  endpoint: ""
  # The PEM of a private authority that signed the endpoint's certificate. The controller and task Pods trust it for the bucket alone.
  certificateAuthority: ""
  # Create the bucket if it is missing. That of the bundled store is always created.
  createBucket: false
  credentials:
    # A Secret in the release's namespace. Without one, the bundled store gets generated keys,
    # and your own store is reached by workload identity.
    secretName: ""
    accessKeyIdKey: AWS_ACCESS_KEY_ID # the key in that Secret
    secretAccessKeyKey: AWS_SECRET_ACCESS_KEY # the key in that Secret

# The bundled store: one Pod on one volume.
seaweedfs:
  enabled: true
  image:
    repository: chrislusf/seaweedfs
    tag: "4.18"
  imagePullPolicy: IfNotPresent
  imagePullSecrets: []
  # The claim outlives `helm uninstall`.
  volume:
    size: 10Gi
    storageClassName: "" # default: the cluster's
  # The user and group that own the data. null leaves them to a platform that assigns its own.
  runAsUser: 1000
  resources:
    requests: {cpu: 50m, memory: 192Mi}
  podAnnotations: {}
  podLabels: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}
  priorityClassName: "" # default: one that the chart makes, of 1,000,000. It must be above that of any task

# Each replica serves /metrics. Without a token it gives totals, which name no namespace, DAG or Pool.
metrics:
  # A Secret in the release's namespace, whose key `token` shows the names. The ServiceMonitor makes one if need be.
  tokenSecretName: ""
  # How many DAGs, and how many Pools, get series of their own. The rest share one set in each namespace.
  maxDags: 500
  serviceMonitor:
    enabled: false # needs the Prometheus Operator
    interval: 30s # between two scrapes
    labels: {} # those by which your Prometheus selects ServiceMonitors
  alerts:
    enabled: false # make a PrometheusRule of files/alerts.yaml
    without: [] # names of alerts to leave out
    labels: {} # those by which your Prometheus selects rules

# OpenLineage events for the runs and tasks of all namespaces.
lineage:
  url: "" # such as http://marquez.lineage.svc:5000; empty sends nothing
  endpoint: api/v1/lineage # the path under that URL
  namespace: "{namespace}" # of the jobs; {namespace} stands for the DAG's own
  apiKey:
    secretName: "" # a Secret in the release's namespace, whose value is sent as a bearer token
    key: apiKey # the key in that Secret

# The store admits only the controller and the DAG namespaces, and task Pods only their own namespace.
networkPolicies:
  enabled: true
  # The CLI reaches the controller through the API server. With its addresses, as CIDRs, the controller admits only
  # those and the DAG namespaces. Without, it admits any source. Either way, it asks for a token.
  apiServers: []
  # With apiServers, further namespaces that the controller admits, such as that of Prometheus.
  scrapers: []

crds:
  # Install the CRDs. They upgrade with the release and outlive it. Turn this off in all releases but one.
  install: true
