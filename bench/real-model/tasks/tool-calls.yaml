name: tool-calls
prompt: |
  Function: {{input.function.name}}. {{input.function.description}}
  Request: {{input.prompt}}
  Write the arguments for this call as a JSON object.
schemaFrom: schema
model: { provider: openai-compatible, name: smollm3-3b, baseUrl: "http://127.0.0.1:8083/v1" }
temperature: 0.7
maxOutputTokens: 500
limits: { maxAttempts: 2, deadline: 30m }
