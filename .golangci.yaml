version: "2"
run:
  timeout: 20m
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - durationcheck
    - errorlint
    - exhaustive
    - gocritic
    - intrange
    - misspell
    - modernize
    - nilerr
    - noctx
    - nolintlint
    - revive
    - thelper
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
  settings:
    exhaustive:
      default-signifies-exhaustive: true
    staticcheck:
      dot-import-whitelist: [github.com/upgrade-guard/upgrade-guard/test/fixture]
  # Exclude by path or text, never by a comment in the file. Checkouts share the linter's cache, and to find
  # such a comment it opens the file in the checkout that filled the cache, which may be gone.
  exclusions:
    generated: disable
    paths: [zz_generated]
    presets: [std-error-handling]
    rules:
      # Fixtures read as a sentence in test tables.
      - {path: _test\.go, linters: [revive], text: "dot-imports"}
      # envtest writes to this deprecated field, so a restart has to clear it.
      - {path: test/localcluster/, linters: [staticcheck], text: "(server|etcd).Args is deprecated"}
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
formatters:
  enable: [gofmt, goimports]
  exclusions:
    generated: disable
    paths: [zz_generated]
  settings:
    goimports:
      local-prefixes: [github.com/upgrade-guard/upgrade-guard]
