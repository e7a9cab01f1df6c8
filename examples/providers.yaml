# A council of three model families. Use it with
#   DELIBERA_PROVIDERS_FILE=examples/providers.yaml
# and give workers ANTHROPIC_API_KEY and OPENAI_API_KEY. See docs/providers.md.
#
# Prices are US dollars for a million tokens. These are samples: copy yours from your vendor.
providers:
  - name: local
    type: ollama
    url: http://127.0.0.1:11434
    concurrency: 2
    models:
      - name: qwen2.5:14b
        contextTokens: 32768
        price: {input: 0, output: 0}

  - name: anthropic
    type: anthropic
    apiKeyEnv: ANTHROPIC_API_KEY
    concurrency: 20
    models:
      - name: claude-sonnet-4-5
        contextTokens: 200000
        maxOutputTokens: 4096
        price: {input: 3, output: 15}
        fallback: openai/gpt-4.1

  - name: openai
    type: openai
    apiKeyEnv: OPENAI_API_KEY
    models:
      - name: gpt-4.1
        maxOutputTokens: 4096
        price: {input: 2, output: 8}
      - name: gpt-4.1-mini
        price: {input: 0.4, output: 1.6}

# A seat that no rule matches takes the first model above.
seats:
  - role: Chairman
    provider: anthropic
    model: claude-sonnet-4-5
  - template: code-review
    role: SecurityEngineer
    provider: openai
    model: gpt-4.1
  - template: risk-committee
    provider: openai
    model: gpt-4.1-mini
