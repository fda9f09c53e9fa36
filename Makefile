VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
GOLANGCI_LINT_VERSION := 2.16.0

.DEFAULT_GOAL := help
.PHONY: help dev build test lint generate check-generated chaos dist setup-dev setup-test golangci-lint

# Set-up must come first, and generation rewrites files that other steps read.
.NOTPARALLEL:

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-16s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

dev: setup-dev build ## Install what is missing, then serve demo data on private stores
	./tributary dev $(ARGS)

build: ## Build ./tributary
	go build -ldflags "-X main.version=$(VERSION)" -o tributary .

test: setup-test lint check-generated ## Install what is missing, then run every check and test
	go test ./...

lint: golangci-lint ## Lint all Go code
	bin/golangci-lint run

generate: ## Regenerate code after changing a schema
	go generate ./...

check-generated: ## Fail if generated code is out of date
	scripts/check-generated

chaos: setup-test ## Inject faults for ten minutes, checking every answer
	go test ./server -run TestChaos -timeout 30m -v -chaos.duration=10m

dist: ## Build release archives for Linux and macOS in dist/
	scripts/dist $(VERSION)

setup-dev setup-test:
	@scripts/setup $(@:setup-%=%)

# The linter cannot read code for a newer Go than the one that built it.
golangci-lint:
	@test "$$(bin/golangci-lint version --short 2>/dev/null)" = $(GOLANGCI_LINT_VERSION) || { \
		echo "Building golangci-lint $(GOLANGCI_LINT_VERSION) into bin/; this takes a few minutes, once."; \
		GOBIN="$(CURDIR)/bin" GOTOOLCHAIN=$(firstword $(shell go env GOVERSION))+auto \
			go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$(GOLANGCI_LINT_VERSION); }
