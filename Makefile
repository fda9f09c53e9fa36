VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
GOLANGCI_LINT_VERSION := 2.16.0
WEB_SOURCES := schema.graphql $(wildcard web/*.html web/*.json web/vite.config.ts) \
	$(shell find web/app web/playground -name __generated__ -prune -o -print)

.DEFAULT_GOAL := help
.PHONY: help dev build test lint generate check-generated chaos dist setup-dev setup-test golangci-lint
.PHONY: web web-if-possible test-web setup-web setup-browser bench setup-bench

# Set-up must come first, and generation rewrites files that other steps read.
.NOTPARALLEL:

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-16s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

dev: setup-dev web-if-possible build ## Install what is missing, then serve demo data on private stores
	./tributary dev $(ARGS)

build: ## Build ./tributary
	go build -ldflags "-X main.version=$(VERSION)" -o tributary .

test: setup-test lint check-generated test-web ## Install what is missing, then run every check and test
	go test ./...

test-web: setup-test setup-browser web build ## Test the example app, the playground and real clients
	cd web && npm run --silent check && npm test --silent

web: setup-web web/dist/index.html ## Build the example app and the playground, for the next build to embed

web-if-possible:
	@if scripts/has-node; then $(MAKE) --silent web; else \
		echo "Going on without the example app: it needs npm, and Node.js 20.19 or 22.12 or newer."; fi

web/dist/index.html: web/node_modules/.package-lock.json $(WEB_SOURCES)
	@echo "Building the example app and the playground."
	cd web && npm run --silent build

web/node_modules/.package-lock.json: web/package-lock.json
	cd web && npm ci --no-audit --no-fund

lint: golangci-lint ## Lint all Go code
	bin/golangci-lint run

generate: ## Regenerate code after changing a schema
	go generate ./...

check-generated: ## Fail if generated code is out of date
	scripts/check-generated

chaos: setup-test ## Inject faults for ten minutes, checking every answer
	go test ./server/faults -run TestChaos -timeout 30m -v -chaos.duration=10m

bench: setup-bench build ## Measure beside a peer and a floor, in about twenty minutes
	go run ./bench $(ARGS)

dist: web ## Build release archives for Linux and macOS in dist/
	scripts/dist $(VERSION)

setup-dev setup-test setup-web setup-browser setup-bench:
	@scripts/setup $(@:setup-%=%)

# The linter cannot read code for a newer Go than the one that built it.
golangci-lint:
	@test "$$(bin/golangci-lint version --short 2>/dev/null)" = $(GOLANGCI_LINT_VERSION) || { \
		echo "Building golangci-lint $(GOLANGCI_LINT_VERSION) into bin/; this takes a few minutes, once."; \
		GOBIN="$(CURDIR)/bin" GOTOOLCHAIN=$(firstword $(shell go env GOVERSION))+auto \
			go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$(GOLANGCI_LINT_VERSION); }
