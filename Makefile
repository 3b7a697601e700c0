VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo devel)
IMG     ?= upgrade-guard:dev
PROFILE ?= enforce
# The first of each that is installed.
OC     ?= $(firstword $(shell type -P oc kubectl || true) $(wildcard .tools/bin/oc .tools/bin/kubectl) oc)
ENGINE ?= $(firstword $(shell type -P podman buildah docker || true) podman)

BUILD     = CGO_ENABLED=0 go build -trimpath -ldflags '-s -w -X main.version=$(VERSION)'
PLATFORMS = linux-amd64 linux-arm64 linux-ppc64le linux-s390x darwin-amd64 darwin-arm64 windows-amd64
GENERATED = webhook/api/v1alpha1/zz_generated.deepcopy.go manifests/base/upgradeguard.io_upgradepolicies.yaml manifests/base/read-roles.yaml
FUZZTIME ?= 30s
# The newest release, whose exported Go API has to keep working.
RELEASE   = 0b565d7

# render PROFILE prints an install file.
render = $(OC) kustomize manifests/$(1) | sed 's|image: upgrade-guard:dev$$|image: $(IMG)|'

SHELL       = bash
.SHELLFLAGS = -euo pipefail -c
.PHONY: help build demo sandbox test test-race test-alerts test-image fuzz bench lint generate image deploy undeploy dist tools

help: ## List the targets
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' Makefile | expand -t 14

build: ## Build bin/upgrade-guard, and the names under which oc and kubectl find it
	go build -ldflags '-X main.version=$(VERSION)' -o bin/upgrade-guard ./cmd/upgrade-guard
	ln -sf upgrade-guard bin/kubectl-upgrade_guard
	ln -sf upgrade-guard bin/kubectl_complete-upgrade_guard

tools:
	@test/tools.sh cluster

demo: tools ## Show the guard at work on a local API server
	@go build -o bin/demo ./test/demo && exec bin/demo

sandbox: tools ## Leave such a cluster up to try things on
	@go build -o bin/demo ./test/demo && exec bin/demo -sandbox

# The end-to-end tests mostly wait, and the go command cannot tell when the files that they use have changed.
test: tools ## Run the unit and end-to-end tests
	go test $$(go list ./... | grep -v /test/e2e)
	go test -count=1 -parallel=4 -timeout=40m ./test/e2e

test-race: tools ## Hold concurrent callers during node churn against a guard built with the race detector
	go build -race -o bin/upgrade-guard-race ./cmd/upgrade-guard
	UPGRADE_GUARD=$(CURDIR)/bin/upgrade-guard-race go test -count=1 -run 'Churn|Retries' ./test/e2e

test-alerts: ## Test the alerts with promtool
	@test/tools.sh promtool
	test/alerts/run.sh

test-image: ## Build the Dockerfile with buildah on local stand-ins, and run the result (needs root)
	test/image.sh

fuzz: ## Run each fuzzer for FUZZTIME
	grep -r --include='*_test.go' -oE '^func Fuzz\w+' cmd webhook | while IFS=': ' read -r file _ name; do \
	  go test -run='^$$' -fuzz="^$$name$$" -fuzztime=$(FUZZTIME) "./$$(dirname $$file)"; done

bench: tools ## Measure speed and memory at 500 and 5,000 nodes (Linux)
	$(BUILD) -o bin/upgrade-guard-release ./cmd/upgrade-guard
	UPGRADE_GUARD=$(CURDIR)/bin/upgrade-guard-release go run ./test/bench

lint: ## Check types, style, go.mod, generated files and the exported API
	@test/tools.sh golangci-lint
	go build ./...
	go vet ./...
	.tools/bin/golangci-lint run
	go mod tidy -diff
	test/compatible.sh $(RELEASE)
	@before=$$(cat $(GENERATED) | cksum); $(MAKE) -s generate; \
	  [[ $$before == "$$(cat $(GENERATED) | cksum)" ]] || { echo "error: generated files were out of date; commit them"; exit 1; }

generate: ## Regenerate the CRD, the deep-copy functions and the roles for reading
	@test/tools.sh controller-gen
	.tools/bin/controller-gen object crd paths=./webhook/api/... output:crd:dir=manifests/base
	go run ./webhook/internal/generate

image: ## Build the image IMG, with IMAGE_FLAGS for the engine
	$(ENGINE) build --build-arg VERSION=$(VERSION) $(IMAGE_FLAGS) -t $(IMG) .

# The webhook configuration is rendered last, and is applied only if all the rest was.
deploy: ## Install PROFILE (enforce or audit) with the image IMG
	@[[ '$(PROFILE)' == enforce || '$(PROFILE)' == audit ]] || { echo "error: PROFILE must be enforce or audit"; exit 2; }
	@[[ '$(origin IMG)' != file ]] || { echo "error: set IMG to an image that the cluster can pull; 'make image' builds one"; exit 2; }
	@server=$$($(OC) get --raw /version); [[ $(PROFILE) == audit || ! $$server =~ \"v1\.(1[0-9]|2[0-7])\. ]] || \
	  { echo "error: the enforce profile needs OpenShift 4.15 or later. Use PROFILE=audit, and set spec.mode: Enforce in the policy"; exit 2; }
	$(call render,$(PROFILE)) | sed '/^apiVersion: admissionregistration/,$$d' | $(OC) apply -f -
	$(call render,$(PROFILE)) | sed -n '/^apiVersion: admissionregistration/,$$p' | $(OC) apply -f -

undeploy: ## Remove the guard, its webhook configuration first; print the policy that goes with it
	$(OC) delete validatingwebhookconfiguration upgrade-guard --ignore-not-found
	@if [[ -n $$($(OC) get crd upgradepolicies.upgradeguard.io --ignore-not-found -o name) ]]; then \
	  $(OC) get upgradepolicy cluster --ignore-not-found -o yaml; fi
	$(OC) delete --ignore-not-found --wait=false -k manifests/enforce
	$(OC) delete --ignore-not-found clusterrolebinding,clusterrole upgrade-guard-metrics

dist: ## Write install files for IMG, binaries and checksums to dist/
	@command -v $(OC) >/dev/null || test/tools.sh cluster
	rm -rf dist && mkdir dist
	$(MAKE) dist/upgrade-guard-enforce.yaml dist/upgrade-guard-audit.yaml
	for platform in $(PLATFORMS); do \
	  export GOOS=$${platform%-*} GOARCH=$${platform#*-}; \
	  $(BUILD) -o dist/upgrade-guard-$$platform$$(go env GOEXE) ./cmd/upgrade-guard; done
	cd dist && $$(command -v sha256sum || echo shasum -a 256) upgrade-guard-* >SHA256SUMS

dist/upgrade-guard-%.yaml:
	$(call render,$*) >$@
