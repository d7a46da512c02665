MODULES            := . internal/testservers examples/provider e2e e2e/upjet
PACKAGES           := ./...
KUBERNETES_VERSION ?= 1.34
CACHE              := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/statusquo
LINT_VERSION       := v2.15.0
LINT               := $(CACHE)/golangci-lint-$(LINT_VERSION)/golangci-lint

# Packages run one at a time, because some measure loops against the clock. Vet has its
# own target, and here it would analyse every dependency once more.
GO_TEST = go test -p 1 -vet=off -timeout 30m $(RACE) $(TESTFLAGS)

# $(call each,command) runs the command in every module, and fails at the end if any run did.
each = failed=; for module in $(MODULES); do \
	echo "== $$module"; (cd $$module && $(1)) || failed="$$failed $$module"; \
	done; test -z "$$failed" || { echo "Failed in:$$failed" >&2; exit 1; }

.PHONY: help demo compile vet quick test test-all test-cluster test-newest test-outside test-alerts lint generate bench causes scale model

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-13s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)
	@echo
	@echo "  MODULES=e2e              only these modules (not for make test)"
	@echo "  TESTFLAGS='-v -count=1'  more flags for go test"
	@echo "  RACE=-race               with the race detector"
	@echo "  KUBERNETES_VERSION=1.33  the cluster's version (default 1.34)"

demo: ## Watch a Crossplane provider loop, and stop (needs only Go)
	@echo "Building the demo. The first build takes a few minutes."
	@cd examples/provider && exec go run ./cmd/demo

quick: ## Test the packages that decide, in under a minute once they are built
	go test -vet=off $(RACE) $(TESTFLAGS) . ./internal/engine ./internal/ledger ./internal/noise ./internal/brake/... ./internal/adapter/...

test: ## Test the library, by itself and on an embedded API server (needs only Go)
	@$(MAKE) --no-print-directory test-all MODULES=.
	@$(MAKE) --no-print-directory test-all MODULES=e2e PACKAGES="./causes ./conformance ./learning ./project ./status"

test-all: compile ## Add the slow tests, and those of other projects' controllers (needs only Go)
	@$(call each,$(GO_TEST) $(PACKAGES))

test-cluster: ## Run the tests that need a full kube-apiserver
	@KUBEBUILDER_ASSETS=$$(hack/kubernetes-assets.sh $(KUBERNETES_VERSION) "$(CACHE)") || exit; \
	: "$${KUBEBUILDER_ASSETS_1_33:=$$(KUBEBUILDER_ASSETS= hack/kubernetes-assets.sh 1.33 "$(CACHE)" || \
		echo "Going on without the test that needs Kubernetes 1.33." >&2)}"; \
	$(if $(filter e2e,$(MODULES)),PYTHON_ASSETS=$$(hack/python-assets.sh "$(CACHE)") || exit;) \
	$(if $(filter e2e,$(MODULES)),NODE_ASSETS=$$(hack/node-assets.sh "$(CACHE)") || exit;) \
	export KUBEBUILDER_ASSETS KUBEBUILDER_ASSETS_1_33 PYTHON_ASSETS NODE_ASSETS; \
	"$$KUBEBUILDER_ASSETS/kube-apiserver" --version || exit; \
	$(call each,"$(CURDIR)/hack/test-cluster.sh" $(GO_TEST))

test-newest: ## Test the library on the newest controller-runtime (needs a kube-apiserver)
	@dir=$$(mktemp -d) && trap 'rm -rf "$$dir"' EXIT && hack/newest-modfile.sh "$$dir" && \
	$(MAKE) --no-print-directory test-all test-cluster MODULES=. TESTFLAGS="$(TESTFLAGS) -modfile=$$dir/go.mod"

test-outside: ## Use the library and the commands from another module
	@hack/test-outside.sh

test-alerts: ## Check the alert rules (needs promtool, or apt-get to fetch it)
	@hack/promtool.sh "$(CACHE)" check rules deploy/alerts.yaml
	@hack/promtool.sh "$(CACHE)" test rules deploy/testdata/alerts_test.yaml

# go test -p 1 would compile one package at a time.
compile: ## Compile all modules and their tests, on all cores
	@$(call each,go list -export -test $(RACE) $(PACKAGES) >/dev/null)

vet: ## Build and vet all modules
	@$(call each,go build ./... && go vet -tags cluster ./...)

lint: ## Lint all modules
	@test -x "$(LINT)" || { echo "Building golangci-lint $(LINT_VERSION), once."; \
		GOBIN="$$(dirname "$(LINT)")" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION); }
	@$(call each,"$(LINT)" run --allow-serial-runners ./...)

generate: ## Regenerate the example provider's CRD and deep copies
	cd examples/provider && go generate ./...

bench: ## Run the benchmarks of all modules
	@$(call each,go test -p 1 -timeout 60m -run '^$$' -bench . -benchmem $(TESTFLAGS) ./...)

causes: ## Measure the README's table of causes
	go -C e2e test -count=1 -v ./causes

scale: ## Measure thousands of objects (needs a kube-apiserver)
	@KUBEBUILDER_ASSETS=$$(hack/kubernetes-assets.sh $(KUBERNETES_VERSION) "$(CACHE)") && export KUBEBUILDER_ASSETS && \
	for run in "-run Scale -size 10000 -rate 1000 -window 2m -settled 15m" "-run Fleets -fleet 10000 -window 3m"; do \
		go -C e2e test -tags cluster -timeout 90m -count=1 -v ./scale $$run || exit; \
	done

model: ## Compare a wrapped and an unwrapped twin over 100,000 random steps (needs a kube-apiserver)
	@KUBEBUILDER_ASSETS=$$(hack/kubernetes-assets.sh $(KUBERNETES_VERSION) "$(CACHE)") && export KUBEBUILDER_ASSETS && \
	go -C e2e test -vet=off -tags cluster -timeout 0 -count=1 -v ./twin -steps 100000 -seed $$(date +%s) $(TESTFLAGS)
