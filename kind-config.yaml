# The cluster that `make kind` creates.
apiVersion: kind.x-k8s.io/v1alpha4
kind: Cluster
name: kubedag
nodes:
  - role: control-plane
kubeadmConfigPatches:
  # Each task instance is a Pod, and the default of 110 would cap a wide map.
  - |
    kind: KubeletConfiguration
    maxPods: 250
  # With leader election, these two exit whenever the API server is away, and then wait out a back-off.
  - |
    apiVersion: kubeadm.k8s.io/v1beta3
    kind: ClusterConfiguration
    controllerManager: {extraArgs: {leader-elect: "false"}}
    scheduler: {extraArgs: {leader-elect: "false"}}
