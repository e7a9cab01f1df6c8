# A council of three model families. Use it with
#   DELIBERA_PROVIDERS_FILE=examples/providers.yaml
# and give workers ANTHROPIC_API_KEY and OPENAI_API_KEY. See docs/providers.md.
#
# Prices are US dollars for a million tokens. The prices and rates here only show the form, and are
# not the vendors': copy yours from your account.
providers:
  - name: local
    type: ollama
    url: http://127.0.0.1:11434
    concurrency: 2
    models:
      - name: qwen2.5:14b
        contextTokens: 32768
        maxOutputTokens: 4096
        price: {input: 0, output: 0}

  - name: anthropic
    type: anthropic
    apiKeyEnv: ANTHROPIC_API_KEY
    concurrency: 20
    # A key that spans workspaces needs this:
    # headers:
    #   anthropic-workspace-id: ${ANTHROPIC_WORKSPACE_ID}
    models:
      - name: claude-sonnet-5-5
        contextTokens: 200000
        effort: medium
        price: {input: 2, output: 10, cachedInput: 0.2}
        fallback: openai/gpt-6.2-sol

  - name: openai
    type: openai
    apiKeyEnv: OPENAI_API_KEY
    requestsPerMinute: 500
    tokensPerMinute: 500000
    models:
      - name: gpt-6.2-sol
        price: {input: 2, output: 10, cachedInput: 0.2}
      - name: gpt-6-luna
        effort: low
        price: {input: 0.5, output: 2}

# A seat that no rule matches takes the first model above.
seats:
  - role: Chairman
    provider: anthropic
    model: claude-sonnet-5-5
  - template: code-review
    role: SecurityEngineer
    provider: openai
    model: gpt-6.2-sol
  - template: risk-committee
    provider: openai
    model: gpt-6-luna
