VERSION  = $(shell sed -n 's/^const Release = "\(.*\)"/\1/p' webhook/version/version.go)
COMMIT  ?= $(shell git describe --always --dirty --abbrev=12 --exclude='*' 2>/dev/null)
IMG     ?= upgrade-guard:dev
# How long make deploy waits for the pods to become ready. After that, it fails without applying the fail-closed
# webhook.
DEPLOY_TIMEOUT ?= 5m
# Use the first of these programs that is installed.
OC     ?= $(firstword $(shell type -P oc kubectl || true) $(wildcard .tools/bin/oc .tools/bin/kubectl) oc)
ENGINE ?= $(firstword $(shell type -P podman buildah docker || true) podman)

SET_COMMIT = -X github.com/upgrade-guard/upgrade-guard/webhook/version.commit=$(COMMIT)
BUILD     = CGO_ENABLED=0 go build -trimpath -ldflags '-s -w $(SET_COMMIT)'
# make lint runs go vet.
GO_TEST   = go test -vet=off
PLATFORMS = linux-amd64 linux-arm64 linux-ppc64le linux-s390x darwin-amd64 darwin-arm64 windows-amd64
GENERATED = webhook/api/v1alpha1/zz_generated.deepcopy.go manifests/base/upgradeguard.io_upgradepolicies.yaml manifests/base/read-roles.yaml \
  manifests/enforce/two-entries.yaml manifests/samples/check-roles.yaml manifests/chart/rendered/*.yaml manifests/chart/values.schema.json \
  manifests/chart/Chart.yaml
# The tests that depend on behavior that differs in older API servers.
OLD_CLUSTER_TESTS = OlderAPIServer|DeployReapply|HelmInstalls|HelmManages|HoldsUpNoDrain|RefuseTheSamePolicies|EmptyConstraint|MatchConditions|WithTheGuard|NotListedFromEtcd|GuardingIsProven
FUZZTIME ?= 30s

# render PROFILE prints an install file.
render = $(OC) kustomize manifests/$(1) | sed 's|image: upgrade-guard:dev$$|image: $(IMG)|'

SHELL       = bash
.SHELLFLAGS = -euo pipefail -c
.PHONY: help build build-race demo sandbox test test-race test-old-cluster test-alerts test-image fuzz bench lint vulncheck generate image deploy undeploy dist tools

help: ## List the targets
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' Makefile | expand -t 18

build: ## Build bin/upgrade-guard and the links that make it an oc and kubectl plugin
	go build -ldflags '$(SET_COMMIT)' -o bin/upgrade-guard ./cmd/upgrade-guard
	ln -sf upgrade-guard bin/kubectl-upgrade_guard
	ln -sf upgrade-guard bin/kubectl_complete-upgrade_guard
	ln -sf upgrade-guard bin/oc_complete-upgrade_guard

tools:
	@test/tools.sh cluster

demo: tools ## Run a demonstration of the guard against a local API server
	@go build -o bin/demo ./test/demo && exec bin/demo

sandbox: tools ## Start a local API server with the guard, and keep it running for experiments
	@go build -o bin/demo ./test/demo && exec bin/demo -sandbox

# The end-to-end tests run in parallel because they spend most of their time waiting. Their results are not cached,
# because the go command cannot tell when the files that they use have changed.
test: tools ## Run the unit and end-to-end tests
	@test/tools.sh prometheus
	$(GO_TEST) $$(go list ./... | grep -v /test/e2e)
	$(GO_TEST) -count=1 -parallel=4 -timeout=40m ./test/e2e

build-race:
	CGO_ENABLED=1 go build -race -o bin/upgrade-guard-race ./cmd/upgrade-guard

test-race: tools build-race ## Run the concurrency tests against a guard that is built with the race detector
	UPGRADE_GUARD=$(CURDIR)/bin/upgrade-guard-race $(GO_TEST) -count=1 -run 'Churn|Retries' ./test/e2e

test-old-cluster: tools ## Run the installation, policy schema, match condition and outage tests on Kubernetes 1.29
	@test/tools.sh old-cluster
	CONTROL_PLANE=$(CURDIR)/.tools/old-cluster/bin $(GO_TEST) -count=1 -parallel=4 -timeout=40m -run '$(OLD_CLUSTER_TESTS)' ./test/e2e

test-alerts: ## Test the alerts with promtool
	@test/tools.sh promtool
	test/alerts/run.sh

test-image: ## Build the Dockerfile with buildah and local substitutes for the base images, then run the image (requires root)
	test/image.sh

# By default, a fuzzer spends up to a minute minimizing each new input. With large inputs, that leaves no time for
# fuzzing.
fuzz: ## Run each fuzzer for FUZZTIME
	grep -r --include='*_test.go' -oE '^func Fuzz\w+' cmd webhook | while IFS=': ' read -r file _ name; do \
	  go test -run='^$$' -fuzz="^$$name$$" -fuzztime=$(FUZZTIME) -fuzzminimizetime=20x "./$$(dirname $$file)"; done

bench: tools ## Measure speed and memory with 5,000 nodes and 50,000 pods, and at a tenth of that size (Linux only; BENCH_FLAGS=-h lists the benchmarks)
	$(BUILD) -o bin/upgrade-guard-release ./cmd/upgrade-guard
	UPGRADE_GUARD=$(CURDIR)/bin/upgrade-guard-release go run ./test/bench $(BENCH_FLAGS)
	go test -run '^$$' -bench Route -count 3 ./cmd/upgrade-guard/internal/plan/route

lint: ## Check types, style, go.mod and generated files
	@test/tools.sh golangci-lint
	go build ./...
	go vet ./...
	.tools/bin/golangci-lint run
	go mod tidy -diff
	@before=$$(cat $(GENERATED) | cksum); $(MAKE) -s generate; \
	  [[ $$before == "$$(cat $(GENERATED) | cksum)" ]] || { echo "error: generated files were out of date; commit them"; exit 1; }

vulncheck: ## Look for known vulnerabilities in the code that the binary uses (downloads the Go vulnerability database)
	@test/tools.sh govulncheck
	.tools/bin/govulncheck ./cmd/...

generate: tools ## Regenerate the CRD, the deep-copy functions, the read-only roles, the enforce profile's patch and the chart's objects
	@test/tools.sh controller-gen
	.tools/bin/controller-gen object crd paths=./webhook/api/... output:crd:dir=manifests/base
	go run ./webhook/internal/generate -oc "$$(PATH=.tools/bin; type -P oc || type -P kubectl)"

image: ## Build the image IMG. IMAGE_FLAGS is passed to the container engine
	$(ENGINE) build --build-arg VERSION=$(VERSION) --build-arg COMMIT=$(COMMIT) $(IMAGE_FLAGS) -t $(IMG) .

deploy: ## Install the image IMG. PROFILE is enforce or audit. The default is the installed profile, or enforce for a new installation
	@[[ '$(origin IMG)' != file ]] || { echo "error: set IMG to an image that the cluster can pull; 'make image' builds one"; exit 2; }
	@manifests/deploy.sh '$(IMG)' '$(PROFILE)' '$(DEPLOY_TIMEOUT)' $(OC)

undeploy: ## Remove the guard, starting with its webhook configuration. The UpgradePolicy and its CRD are kept
	$(OC) delete validatingwebhookconfiguration upgrade-guard --ignore-not-found
	$(OC) delete --ignore-not-found --wait=false -k manifests/undeploy
	$(OC) delete --ignore-not-found clusterrolebinding,clusterrole upgrade-guard-metrics
	@echo "The UpgradePolicy, if there is one, was kept. To delete it too, run: oc delete crd upgradepolicies.upgradeguard.io"

dist: ## Write install files for IMG, the Helm chart, binaries, their SBOMs and checksums to dist/
	@command -v $(OC) >/dev/null || test/tools.sh cluster
	@test/tools.sh helm
	@test/tools.sh cyclonedx-gomod
	rm -rf dist && mkdir dist
	$(MAKE) dist/upgrade-guard-enforce.yaml dist/upgrade-guard-audit.yaml
	cp -R manifests/chart dist/chart
	[[ '$(origin IMG)' == file ]] || sed 's|^image: ""$$|image: "$(IMG)"|' manifests/chart/values.yaml >dist/chart/values.yaml
	.tools/bin/helm package dist/chart --destination dist
	rm -r dist/chart
	for platform in $(PLATFORMS); do \
	  export GOOS=$${platform%-*} GOARCH=$${platform#*-}; \
	  $(BUILD) -o dist/upgrade-guard-$$platform$$(go env GOEXE) ./cmd/upgrade-guard; \
	  .tools/bin/cyclonedx-gomod bin -json -std -version v$(VERSION) -output dist/upgrade-guard-$$platform.cdx.json dist/upgrade-guard-$$platform$$(go env GOEXE); done
	cd dist && $$(command -v sha256sum || echo shasum -a 256) upgrade-guard-* >SHA256SUMS

dist/upgrade-guard-%.yaml:
	$(call render,$*) >$@
