version: "2"

run:
  timeout: 15m
  build-tags: [browser, deploy, drill]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

formatters:
  enable: [gofumpt, goimports]
  settings:
    gofumpt:
      module-path: delibera
    goimports:
      local-prefixes: [delibera]

linters:
  default: standard
  enable:
    - bidichk
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - funlen
    - gocheckcompilerdirectives
    - gochecknoinits
    - gocognit
    - gocritic
    - godox
    - intrange
    - makezero
    - misspell
    - modernize
    - nilerr
    - nilnesserr
    - noctx
    - nolintlint
    - nosprintfhostport
    - predeclared
    - reassign
    - revive
    - testifylint
    - thelper
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
    - wastedassign

  exclusions:
    presets: [std-error-handling]
    rules:
      # A table of cases may be longer than a screen.
      - path: _test\.go
        linters: [funlen]
      # A closure in a test has the signature that its table or hook asks for.
      - path: _test\.go
        linters: [unparam]
        text: is always nil

  settings:
    funlen:
      lines: 70
      statements: 45
    gocognit:
      min-complexity: 25
    nolintlint:
      require-explanation: true
      require-specific: true
    testifylint:
      # Checking several errors in a row should report them all.
      disable: [require-error]
    thelper:
      test:
        begin: false
      tb:
        begin: false
        name: false

    # The import rules of the architecture.
    depguard:
      rules:
        redis:
          files: ["$all", "!$test", "!**/internal/store/**"]
          deny:
            - { pkg: github.com/redis/go-redis, desc: only internal/store talks to Redis }
        leaves:
          files: ["**/internal/engine/council/*.go", "**/internal/queue/run/*.go", "!$test"]
          deny:
            - { pkg: delibera/, desc: council and run import nothing of this module }
        engines:
          files: ["**/internal/engine/debate/*.go", "**/internal/engine/workflow/*.go", "**/internal/engine/modelstep/*.go", "!$test"]
          deny:
            - { pkg: net/http, desc: the engine knows no HTTP }
            - { pkg: delibera/internal/store, desc: the engine sees only a journal }
            - { pkg: delibera/internal/queue/worker, desc: the worker runs the engine and not the reverse }
            - { pkg: delibera/internal/transport, desc: the engine knows no transport }
        queue:
          files: ["**/internal/queue/worker/**", "**/internal/queue/feed/**", "!$test"]
          deny:
            - { pkg: delibera/internal/engine/debate, desc: payloads are opaque to the queue }
            - { pkg: delibera/internal/engine/council, desc: payloads are opaque to the queue }
            - { pkg: delibera/internal/llm, desc: payloads are opaque to the queue }
        transport:
          files: ["**/internal/transport/**", "!$test"]
          deny:
            - { pkg: delibera/internal/store, desc: a transport goes through the service }
        vendors:
          files: ["$all", "!$test", "!**/internal/app/**"]
          deny:
            - { pkg: delibera/internal/llm/anthropic, desc: only internal/app chooses a vendor }
            - { pkg: delibera/internal/llm/ollama, desc: only internal/app chooses a vendor }
            - { pkg: delibera/internal/llm/openai, desc: only internal/app chooses a vendor }
            - { pkg: delibera/internal/llm/simulated, desc: only internal/app chooses a vendor }
        anthropic-sdk:
          files: ["$all", "!**/internal/llm/anthropic/**"]
          deny:
            - { pkg: github.com/anthropics/, desc: this SDK stays in internal/llm/anthropic }
        ollama-sdk:
          files: ["$all", "!**/internal/llm/ollama/**"]
          deny:
            - { pkg: github.com/ollama/, desc: this SDK stays in internal/llm/ollama }
        openai-sdk:
          files: ["$all", "!**/internal/llm/openai/**"]
          deny:
            - { pkg: github.com/openai/, desc: this SDK stays in internal/llm/openai }
