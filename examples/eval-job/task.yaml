name: eval-job
model:
  provider: openai-compatible
  name: qwen3:8b
  baseUrl: http://127.0.0.1:11434/v1
prompt: "Propose an eval job for: {{input}}"
schema:
  type: object
  properties:
    split: { type: string }
    num_samples: { type: integer }
  required: [split, num_samples]
policy:
  - { code: heldout_split, path: /split, allow: { const: dev }, hint: Use the dev split }
limits:
  maxAttempts: 2
  deadline: 10s
