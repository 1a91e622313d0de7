name: judge
model:
  provider: openai-compatible
  name: qwen3:8b
  baseUrl: http://127.0.0.1:11434/v1
system: You grade answers to questions. Give your reason in one sentence, then your verdict.
prompt: |
  Question: {{input.question}}
  Reference: {{input.reference}}
  Answer to grade: {{input.answer}}
schema:
  type: object
  properties:
    reason: { type: string }
    verdict: { enum: [pass, fail] }
  required: [reason, verdict]
  additionalProperties: false
maxOutputTokens: 300
limits:
  maxAttempts: 3
  deadline: 60s
