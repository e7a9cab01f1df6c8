.DEFAULT_GOAL := help
.PHONY: help run test race lint drill test-deploy build

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  %-12s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

run: ## Start the API; with no Redis address it embeds Redis and a worker
	go run ./cmd/api

test: ## Run the tests; those that need a missing program are skipped
	go test ./...

race: ## Run the tests under the race detector
	go test -race ./...

lint: ## Run go vet and golangci-lint (`. .ci/tools` installs it)
	go vet -tags deploy,drill ./...
	golangci-lint run

drill: ## Run 1,000 debates while processes and Redis are killed (needs redis-server)
	go test -tags drill ./drill -run TestDrill -count=1 -v -timeout 20m

test-deploy: ## Check the images, manifests and proxy settings (needs root and `. .ci/tools`)
	go test -tags deploy -parallel 8 ./deploy

build: ## Build every command into bin/
	go build -trimpath -o bin/ ./cmd/...
