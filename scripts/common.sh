# shellcheck shell=bash
# Sourced by every script in this folder.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
export PATH=$root/.venv/bin:$PATH
# Nothing here runs on EC2, so no AWS client may go looking for its metadata service.
export AWS_EC2_METADATA_DISABLED=true
# Python images often set this. uv writes no bytecode either, so each process would compile all that it imports.
unset PYTHONDONTWRITEBYTECODE

say() { echo "${0##*/}: $*" >&2; }
die() { say "$*"; exit 1; }
have() { command -v "$1" >/dev/null; }
kubedag_version() { sed -n 's/^__version__ = "\(.*\)"/\1/p' "$root/sdk/kubedag/version.py"; }
make_scratch() { scratch=$(mktemp -d); trap 'rm -rf "$scratch"' EXIT; }

apt_install() { # PACKAGE...
  dpkg -s "$@" >/dev/null 2>&1 && return
  say "installing Debian packages"
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@" >/dev/null
}

# Calls cmd_NAME for the arguments NAME ARG..., or shows the comment at the top of the script.
dispatch() {
  if ! declare -F "cmd_${1:-}" >/dev/null; then
    sed -n '2,/^[^#]/s/^# \{0,1\}//p' "$0" >&2
    exit 2
  fi
  "cmd_$1" "${@:2}"
}
