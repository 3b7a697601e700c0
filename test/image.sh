#!/usr/bin/env bash
# Usage: test/image.sh [ARCH]...
# Builds the Dockerfile with buildah for this machine and for each ARCH, pulling nothing: the builder
# image is a stand-in made of this machine's shell and Go. Then runs the result as OpenShift would.
set -euo pipefail
cd "$(dirname "$0")/.."
type -P buildah >/dev/null || { echo "error: install buildah" >&2; exit 1; }

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
storage=(--root "$work/root" --runroot "$work/run" --storage-driver vfs)
export BUILDAH_ISOLATION=chroot
unset MAKEFLAGS # The flags of a make that runs this script are not meant for the one below.
buildah() { command buildah "${storage[@]}" "$@"; }
fail() { echo "error: $*" >&2; exit 1; }

builder=$(buildah from scratch)
root=$(buildah mount "$builder")
mkdir "$root/tmp"
for program in /bin/sh /bin/chmod; do
  cp --dereference --parents "$program" $(ldd "$program" | grep -o '/[^ ]*') "$root"
done
buildah config --env PATH=/usr/local/go/bin:/bin --env GOMODCACHE=/modules --env GOCACHE=/cache --env GOPROXY=off \
  --env GOFLAGS="$(go env GOFLAGS)" "$builder" # With the same flags, the build finds its packages in this machine's cache.
buildah commit --quiet "$builder" localhost/builder >/dev/null
go mod download

[[ $(make --no-print-directory -n image) == /* ]] || fail "make image does not find an installed engine"
native=$(go env GOHOSTARCH)
# Buildah 1.28 does not set BUILDPLATFORM itself.
for arch in "$@" "$native"; do
  make --no-print-directory image ENGINE="buildah ${storage[*]}" IMG=localhost/guard:"$arch" COMMIT=0123456789ab \
    IMAGE_FLAGS="--quiet --pull-never --platform linux/$arch --build-arg BUILDER_IMAGE=localhost/builder \
      --build-arg BUILDPLATFORM=linux/$native \
      -v $(go env GOROOT):/usr/local/go:ro -v $(go env GOMODCACHE):/modules:ro -v $(go env GOCACHE):/cache" >/dev/null
  container=$(buildah from --pull-never --arch "$arch" localhost/guard:"$arch")
  root=$(buildah mount "$container")
  [[ $(ls -A "$root") == upgrade-guard ]] || fail "the $arch image holds more than the binary"
  [[ $(go version -m "$root/upgrade-guard") == *CGO_ENABLED=0*GOARCH=$arch* ]] || fail "the $arch image has no static $arch binary"
  [[ $(buildah inspect --format '{{.OCIv1.Architecture}} {{.OCIv1.Config.User}}' "$container") == "$arch 65532:65532" ]] ||
    fail "the $arch image states another architecture or user"
  echo "ok: built for $arch"
done

# The last container is the native one. Its files belong to root, so this user can write nowhere.
run=("$(type -P buildah)" "${storage[@]}" run --user 1000680000:0 --cap-drop all -v "$work/given:/given:ro" "$container" -- /upgrade-guard)
mkdir "$work/given"
openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=guard -keyout "$work/given/tls.key" -out "$work/given/tls.crt" 2>/dev/null
# Nothing can listen on this port, and the guard must start regardless.
echo '{apiVersion: v1, kind: Config, current-context: c, contexts: [{name: c, context: {cluster: c}}],
  clusters: [{name: c, cluster: {server: "https://127.0.0.1:0"}}]}' >"$work/given/kubeconfig"
chmod -R a+rX "$work/given"
[[ $("${run[@]}" --version) == "upgrade-guard version "*" (commit 0123456789ab)" ]] || fail "the commit is not stamped in"

touch "$work/log" # The loop below may read it before the background job has opened it.
"${run[@]}" serve --kubeconfig=/given/kubeconfig --cert-dir=/given --leader-elect --webhook-bind-address=127.0.0.1:0 \
  --metrics-bind-address=127.0.0.1:0 --health-probe-bind-address=127.0.0.1:0 >"$work/log" 2>&1 &
guard=$!
trap 'kill "$guard" 2>/dev/null && wait "$guard" || true; rm -rf "$work"' EXIT
for _ in {1..60}; do
  address=$(sed -n 's/.*"name":"webhook","addr":"\([^"]*\)".*/\1/p' "$work/log")
  [[ -z $address ]] || break
  sleep 1
done
[[ $(curl --silent --insecure --noproxy '*' --data '{}' "https://${address:-127.0.0.1:0}/validate-clusterversion") == *AdmissionReview* ]] ||
  fail "the guard does not answer: $(cat "$work/log")"
echo "ok: served under an arbitrary UID"
