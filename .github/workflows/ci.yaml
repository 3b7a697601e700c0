name: CI
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read
jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        target: [lint, test, vulncheck]
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-go@v5
        with:
          go-version: "1.26"
      # test/tools.sh takes the API server, oc and the linter from conda-forge.
      - uses: mamba-org/setup-micromamba@v2
      - run: sudo apt-get update -qq
      - run: make ${{ matrix.target }}
