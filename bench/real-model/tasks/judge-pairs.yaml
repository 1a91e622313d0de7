name: judge-pairs
prompt: |
  Decide which answer follows the instruction better. First copy a short, exact quote from each answer that supports your verdict.

  Instruction: {{input.instruction}}

  Answer a: {{input.answer_a}}

  Answer b: {{input.answer_b}}
schema:
  type: object
  properties:
    quote_a: { type: string }
    quote_b: { type: string }
    reason: { type: string, description: One sentence. }
    better: { enum: [a, b] }
  required: [quote_a, quote_b, reason, better]
grounded:
  - { path: /quote_a, in: answer_a }
  - { path: /quote_b, in: answer_b }
model: { provider: openai-compatible, name: smollm3-3b, baseUrl: "http://127.0.0.1:8083/v1" }
temperature: 0.7
maxOutputTokens: 500
limits: { maxAttempts: 2, deadline: 30m }
