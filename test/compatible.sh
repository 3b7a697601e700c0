#!/usr/bin/env bash
# Usage: test/compatible.sh COMMIT
# Fails if a program that was written against the exported Go API of that commit could stop compiling.
set -euo pipefail
cd "$(dirname "$0")/.."
test/tools.sh apidiff
apidiff=$PWD/.tools/bin/apidiff
released=$PWD/.tools/api-$1
module=$(go list -m)

if [[ ! -s $released ]]; then
  git cat-file -e "$1^{commit}" 2>/dev/null || { echo "error: this clone lacks commit $1; run: git fetch --unshallow" >&2; exit 1; }
  work=$(mktemp -d)
  trap 'rm -rf "$work"' EXIT
  git archive "$1" | tar -x -C "$work"
  (cd "$work" && "$apidiff" -m -w api "$module")
  mv "$work/api" "$released"
fi

# apidiff exits 0 whatever it finds, and names each internal package that it leaves out.
breaks=$("$apidiff" -m -incompatible "$released" "$module" 2>&1 | sed '/^Ignoring internal package/d') || { echo "$breaks" >&2; exit 1; }
[[ -z $breaks ]] || { printf 'error: these changes break the API of %s:\n%s\n' "$1" "$breaks" >&2; exit 1; }
