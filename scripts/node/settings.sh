# shellcheck shell=bash disable=SC2034
# What the parts of the test cluster agree on.

# shellcheck source=scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../common.sh"

tools=${CLUSTER_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/kubedag-cluster}
state=${CLUSTER_STATE:-${TMPDIR:-/tmp}/kubedag-cluster}
node_ip=10.200.0.1
pause_image=localhost/pause:test
minio_image=localhost/minio:test
postgres_image=localhost/postgres:test
seaweedfs_image=localhost/seaweedfs:test
python_image=docker.io/library/python:3.11-slim

export PATH=$tools/k8s/bin:$PATH:/usr/sbin:/sbin
export KUBECONFIG=$state/super-admin.conf KUBECACHEDIR=$state/kubectl-cache

wait_for() { # WHAT COMMAND...
  local deadline=$((SECONDS + 120))
  until "${@:2}" >/dev/null 2>&1; do
    ((SECONDS < deadline)) || die "timed out waiting for $1; logs are in $state/log"
    sleep 0.2
  done
}
