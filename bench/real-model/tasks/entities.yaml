name: entities
prompt: |
  List all the named entities in this sentence. Copy each exactly as it is written, and list each only once.

  {{input.sentence}}
schema:
  type: object
  properties:
    entities:
      type: array
      minItems: 1
      uniqueItems: true
      items:
        type: object
        properties:
          text: { type: string }
          type: { enum: [person, organisation, location, event, work, other] }
        required: [text, type]
  required: [entities]
grounded:
  - { path: /entities/*/text, in: sentence }
model: { provider: openai-compatible, name: smollm3-3b, baseUrl: "http://127.0.0.1:8083/v1" }
temperature: 0.7
maxOutputTokens: 500
limits: { maxAttempts: 2, deadline: 30m }
