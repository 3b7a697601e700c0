#!/usr/bin/env bash
# Usage: test/tools.sh cluster|old-cluster|helm|golangci-lint|promtool|prometheus|controller-gen|cyclonedx-gomod|govulncheck
# Puts the programs in .tools/bin, once. It takes those already provided, else fetches them.
set -euo pipefail
cd "$(dirname "$0")/.."
tools=$PWD/.tools
bin=$tools/bin
mkdir -p "$bin"

have() {
  local program
  for program; do [[ -x $bin/$program ]] || return 1; done
}

# link SEARCH_PATH PROGRAM...: links each missing program that the search path has.
link() {
  local search=$1 program found
  shift
  for program; do
    if ! have "$program" && found=$(PATH=$search type -P "$program"); then
      ln -sf "$(cd "$(dirname "$found")" && pwd)/$program" "$bin/$program"
    fi
  done
}

# from_conda PROGRAM PACKAGE...: installs conda-forge's packages into a prefix of their own, and links the program.
from_conda() {
  local program=$1 manager
  shift
  for manager in micromamba mamba conda; do
    if ! have "$program" && type -P "$manager" >/dev/null; then
      echo "Fetching $* from conda-forge..." >&2
      rm -rf "${tools:?}/$program"
      if "$manager" create --quiet --yes --prefix "$tools/$program" --override-channels --channel conda-forge "$@" >>"$tools/fetch.log" 2>&1; then
        link "$tools/$program/bin" "$program"
      fi
    fi
  done
}

from_go() {
  if ! have "$1"; then
    echo "Building $1..." >&2
    GOBIN=$bin go install "$2" >>"$tools/fetch.log" 2>&1 || true
  fi
}

# link_controllers: links the programs that run workloads, if they came with the API server. setup-envtest has none.
link_controllers() {
  link "$(dirname "$(readlink "$bin/kube-apiserver" || echo "$bin/kube-apiserver")")" kube-controller-manager kube-scheduler
}

give_up() {
  echo "error: $1 What was tried is in ${tools#"$PWD"/}/fetch.log." >&2
  exit 1
}

case ${1:-} in
cluster)
  if have etcd kube-apiserver && { have oc || have kubectl; }; then
    link_controllers
    exit 0
  fi
  link "${KUBEBUILDER_ASSETS:+$KUBEBUILDER_ASSETS:}$PATH" etcd kube-apiserver oc kubectl
  from_conda etcd etcd
  from_conda kube-apiserver kubernetes-server=1.34.3
  from_conda oc openshift-cli
  if ! have etcd kube-apiserver || ! { have oc || have kubectl; }; then
    from_go setup-envtest sigs.k8s.io/controller-runtime/tools/setup-envtest@v0.25.3
    if assets=$("$bin/setup-envtest" use 1.34.x --bin-dir "$tools/envtest" -p path 2>>"$tools/fetch.log"); then
      link "$assets" etcd kube-apiserver kubectl
    fi
  fi
  if ! have etcd kube-apiserver || ! { have oc || have kubectl; }; then
    give_up "the local cluster needs etcd, kube-apiserver and oc (or kubectl). Install micromamba, mamba or conda and run this again, or put the three on PATH or in \$KUBEBUILDER_ASSETS."
  fi
  link_controllers
  ;;
old-cluster)
  # OpenShift 4.16's Kubernetes. Its programs have the same names as the newest, so they get a folder of their own.
  tools=$tools/old-cluster
  bin=$tools/bin
  mkdir -p "$bin"
  from_conda kube-apiserver kubernetes-server=1.29.4
  have kube-apiserver || give_up "install micromamba, mamba or conda, or put kube-apiserver 1.29 in .tools/old-cluster/bin."
  link_controllers
  ;;
helm)
  link "$PATH" helm
  from_conda helm kubernetes-helm=3.19.0
  from_go helm helm.sh/helm/v3/cmd/helm@v3.19.0
  have helm || give_up "put helm on PATH."
  ;;
golangci-lint)
  # Not from PATH: another version would report other things.
  from_conda golangci-lint golangci-lint=2.12.2
  from_go golangci-lint github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.12.2
  have golangci-lint || give_up "install golangci-lint 2.12.2 as .tools/bin/golangci-lint."
  ;;
promtool | prometheus)
  link "$PATH:$tools/prometheus/usr/bin" "$1"
  # Debian's package is unpacked, since installing it would start a server.
  if ! have "$1" && (cd "$tools" && apt-get download prometheus && dpkg -x prometheus_*.deb prometheus) >>"$tools/fetch.log" 2>&1; then
    link "$tools/prometheus/usr/bin" "$1"
  fi
  have "$1" || give_up "put the program $1 from Prometheus on PATH."
  ;;
controller-gen)
  from_go controller-gen sigs.k8s.io/controller-tools/cmd/controller-gen@v0.23.0
  have controller-gen || give_up "controller-gen could not be built."
  ;;
cyclonedx-gomod)
  from_go cyclonedx-gomod github.com/CycloneDX/cyclonedx-gomod/cmd/cyclonedx-gomod@v1.10.0
  have cyclonedx-gomod || give_up "cyclonedx-gomod could not be built."
  ;;
govulncheck)
  from_go govulncheck golang.org/x/vuln/cmd/govulncheck@v1.11.0
  have govulncheck || give_up "govulncheck could not be built."
  ;;
*)
  sed -n '2s/^# //p' "$0" >&2
  exit 2
  ;;
esac
