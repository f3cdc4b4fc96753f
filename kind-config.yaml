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
