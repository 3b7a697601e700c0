VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo devel)
IMG     ?= upgrade-guard:dev
# How long make deploy waits for the pods before it gives up on the fail-closed webhook.
DEPLOY_TIMEOUT ?= 5m
# The first of each that is installed.
OC     ?= $(firstword $(shell type -P oc kubectl || true) $(wildcard .tools/bin/oc .tools/bin/kubectl) oc)
ENGINE ?= $(firstword $(shell type -P podman buildah docker || true) podman)

BUILD     = CGO_ENABLED=0 go build -trimpath -ldflags '-s -w -X main.version=$(VERSION)'
# make lint runs go vet.
GO_TEST   = go test -vet=off
PLATFORMS = linux-amd64 linux-arm64 linux-ppc64le linux-s390x darwin-amd64 darwin-arm64 windows-amd64
GENERATED = webhook/api/v1alpha1/zz_generated.deepcopy.go manifests/base/upgradeguard.io_upgradepolicies.yaml manifests/base/read-roles.yaml \
  manifests/enforce/two-entries.yaml manifests/samples/check-roles.yaml manifests/chart/rendered/*.yaml manifests/chart/values.schema.json
# The tests that meet what an older API server does differently.
OLD_CLUSTER_TESTS = OlderAPIServer|DeployReapply|HelmInstalls|HelmManages|HoldsUpNoDrain|RefuseTheSamePolicies|EmptyConstraint|MatchConditions|WithTheGuard
FUZZTIME ?= 30s

# render PROFILE prints an install file.
render = $(OC) kustomize manifests/$(1) | sed 's|image: upgrade-guard:dev$$|image: $(IMG)|'

SHELL       = bash
.SHELLFLAGS = -euo pipefail -c
.PHONY: help build build-race demo sandbox test test-race test-old-cluster test-alerts test-image fuzz bench lint generate image deploy undeploy dist tools

help: ## List the targets
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' Makefile | expand -t 18

build: ## Build bin/upgrade-guard, and the names under which oc and kubectl find it
	go build -ldflags '-X main.version=$(VERSION)' -o bin/upgrade-guard ./cmd/upgrade-guard
	ln -sf upgrade-guard bin/kubectl-upgrade_guard
	ln -sf upgrade-guard bin/kubectl_complete-upgrade_guard
	ln -sf upgrade-guard bin/oc_complete-upgrade_guard

tools:
	@test/tools.sh cluster

demo: tools ## Show the guard at work on a local API server
	@go build -o bin/demo ./test/demo && exec bin/demo

sandbox: tools ## Leave such a cluster up to try things on
	@go build -o bin/demo ./test/demo && exec bin/demo -sandbox

# The end-to-end tests often wait, and the go command cannot tell when the files that they use have changed.
test: tools ## Run the unit and end-to-end tests
	$(GO_TEST) $$(go list ./... | grep -v /test/e2e)
	$(GO_TEST) -count=1 -parallel=4 -timeout=40m ./test/e2e

build-race:
	CGO_ENABLED=1 go build -race -o bin/upgrade-guard-race ./cmd/upgrade-guard

test-race: tools build-race ## Hold concurrent callers during node churn against a guard built with the race detector
	UPGRADE_GUARD=$(CURDIR)/bin/upgrade-guard-race $(GO_TEST) -count=1 -run 'Churn|Retries' ./test/e2e

test-old-cluster: tools ## Run the tests of installing, the policy's schema, the match conditions and outages on Kubernetes 1.29
	@test/tools.sh old-cluster
	CONTROL_PLANE=$(CURDIR)/.tools/old-cluster/bin $(GO_TEST) -count=1 -parallel=4 -timeout=40m -run '$(OLD_CLUSTER_TESTS)' ./test/e2e

test-alerts: ## Test the alerts with promtool
	@test/tools.sh promtool
	test/alerts/run.sh

test-image: ## Build the Dockerfile with buildah on local stand-ins, and run the result (needs root)
	test/image.sh

# By default a fuzzer spends up to a minute shrinking each new input, which with large ones leaves no time to fuzz.
fuzz: ## Run each fuzzer for FUZZTIME
	grep -r --include='*_test.go' -oE '^func Fuzz\w+' cmd webhook | while IFS=': ' read -r file _ name; do \
	  go test -run='^$$' -fuzz="^$$name$$" -fuzztime=$(FUZZTIME) -fuzzminimizetime=20x "./$$(dirname $$file)"; done

bench: tools ## Measure speed and memory at 5,000 nodes and 50,000 pods, and a tenth of that (Linux; BENCH_FLAGS=-h lists the parts)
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

generate: tools ## Regenerate the CRD, the deep-copy functions, the roles for reading, the enforce profile's patch and the chart's objects
	@test/tools.sh controller-gen
	.tools/bin/controller-gen object crd paths=./webhook/api/... output:crd:dir=manifests/base
	go run ./webhook/internal/generate -oc "$$(PATH=.tools/bin; type -P oc || type -P kubectl)"

image: ## Build the image IMG, with IMAGE_FLAGS for the engine
	$(ENGINE) build --build-arg VERSION=$(VERSION) $(IMAGE_FLAGS) -t $(IMG) .

deploy: ## Install the image IMG. PROFILE is enforce or audit; by default the installed one, or else enforce
	@[[ '$(origin IMG)' != file ]] || { echo "error: set IMG to an image that the cluster can pull; 'make image' builds one"; exit 2; }
	@manifests/deploy.sh '$(IMG)' '$(PROFILE)' '$(DEPLOY_TIMEOUT)' $(OC)

undeploy: ## Remove the guard, its webhook configuration first. The policy and its CRD stay
	$(OC) delete validatingwebhookconfiguration upgrade-guard --ignore-not-found
	$(OC) delete --ignore-not-found --wait=false -k manifests/undeploy
	$(OC) delete --ignore-not-found clusterrolebinding,clusterrole upgrade-guard-metrics
	@echo "Any policy was kept. To delete it too: oc delete crd upgradepolicies.upgradeguard.io"

dist: ## Write install files for IMG, the Helm chart, binaries and checksums to dist/
	@command -v $(OC) >/dev/null || test/tools.sh cluster
	@test/tools.sh helm
	rm -rf dist && mkdir dist
	$(MAKE) dist/upgrade-guard-enforce.yaml dist/upgrade-guard-audit.yaml
	cp -R manifests/chart dist/chart
	[[ '$(origin IMG)' == file ]] || sed 's|^image: ""$$|image: "$(IMG)"|' manifests/chart/values.yaml >dist/chart/values.yaml
	.tools/bin/helm package dist/chart --app-version '$(VERSION)' --destination dist
	rm -r dist/chart
	for platform in $(PLATFORMS); do \
	  export GOOS=$${platform%-*} GOARCH=$${platform#*-}; \
	  $(BUILD) -o dist/upgrade-guard-$$platform$$(go env GOEXE) ./cmd/upgrade-guard; done
	cd dist && $$(command -v sha256sum || echo shasum -a 256) upgrade-guard-* >SHA256SUMS

dist/upgrade-guard-%.yaml:
	$(call render,$*) >$@
