name: extract
model:
  provider: openai-compatible
  name: qwen3:8b
  baseUrl: http://127.0.0.1:11434/v1
prompt: |
  List what this contract obliges each party to do. Quote the words that say so.

  {{input.text}}
schema:
  type: object
  properties:
    duties:
      type: array
      uniqueItems: true
      items:
        type: object
        properties:
          party: { type: string }
          quote: { type: string }
        required: [party, quote]
  required: [duties]
grounded:
  - { path: /duties/*/quote, in: text }
maxOutputTokens: 1000
limits:
  maxAttempts: 3
