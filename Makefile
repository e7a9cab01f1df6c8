.DEFAULT_GOAL := help
.PHONY: help run test race lint generate drill test-upgrade test-browser test-deploy bench soak build dist

BENCH ?= .

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  %-13s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

run: ## Start the API; with no Redis address it embeds Redis and a worker
	go run ./cmd/api

test: ## Run the tests; those that need a missing program are skipped
	go test ./...

race: ## Run the tests under the race detector
	go test -race ./...

lint: ## Run go vet and golangci-lint (`. .ci/tools` installs it)
	go vet -tags browser,deploy,drill ./...
	golangci-lint run
	cd bench && go vet ./... && golangci-lint run

generate: ## Regenerate the Go code from the .proto files
	proto/generate

drill: ## Run 1,000 debates while processes and Redis are killed (needs redis-server)
	go test -tags drill ./test/drill -run TestDrill -count=1 -v -timeout 20m

test-upgrade: ## Upgrade from the last release, and reshard a cluster, under load (needs redis-server)
	go test -tags drill ./test/drill -run 'TestUpgrade|TestResharding' -count=1

test-browser: ## Drive the console in headless Chromium
	go test -tags browser ./internal/server/console

test-deploy: ## Check the images, manifests and proxy settings (needs root and `. .ci/tools`)
	go test -tags deploy -parallel 8 ./deploy

bench: ## Measure the queue, debates and viewers: about ten minutes (needs redis-server)
	cd bench && go test -run '^$$' -bench '$(BENCH)' -benchtime 1x -timeout 30m

soak: ## Run a steady load for an hour, and check for leaks of memory, goroutines and keys
	cd bench && go test -v -timeout 0 ./soak -duration 1h

build: ## Build every command into bin/
	go build -trimpath -o bin/ ./cmd/...

VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo unknown)
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
DIST ?= dist
DIST_BUILD ?= CGO_ENABLED=0 go build -trimpath

dist: ## Build an archive of the three binaries for each of PLATFORMS, into dist/
	@set -e; mkdir -p "$(DIST)"; stage=$$(mktemp -d); trap 'rm -rf "$$stage"' EXIT; \
	for platform in $(PLATFORMS); do \
		os=$${platform%/*}; arch=$${platform#*/}; name=delibera_$(VERSION)_$${os}_$$arch; \
		GOOS=$$os GOARCH=$$arch $(DIST_BUILD) -o "$$stage/$$name/" \
			-ldflags '-s -w -X delibera/internal/app/version.release=$(VERSION)' ./cmd/api ./cmd/worker ./cmd/delibera; \
		cp -R README.md CHANGELOG.md docs examples $(wildcard LICENSE*) "$$stage/$$name/"; \
		for licence in internal/server/console/static/lib/*/LICENSE; do \
			mkdir -p "$$stage/$$name/licenses"; cp "$$licence" "$$stage/$$name/licenses/$$(basename "$${licence%/*}")"; \
		done; \
		tar -czf "$(DIST)/$$name.tar.gz" -C "$$stage" "$$name"; \
		echo "$(DIST)/$$name.tar.gz"; \
	done; \
	cd "$(DIST)"; $$(command -v sha256sum || echo shasum -a 256) delibera_$(VERSION)_*.tar.gz > delibera_$(VERSION)_SHA256SUMS
