.DEFAULT_GOAL := help
.PHONY: help run test race lint build

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  %-6s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

run: ## Start the API; with no Redis address it embeds Redis and a worker
	go run ./cmd/api

test: ## Run the tests; those that need a missing program are skipped
	go test ./...

race: ## Run the tests under the race detector
	go test -race ./...

lint: ## Run go vet and golangci-lint (`. .ci/tools` installs it)
	go vet ./...
	golangci-lint run

build: ## Build every command into bin/
	go build -trimpath -o bin/ ./cmd/...
