name: tool-call
model:
  provider: openai-compatible
  name: smollm2-360m
  baseUrl: http://127.0.0.1:11434/v1
prompt: |
  Function: {{input.function.name}}. {{input.function.description}}
  Request: {{input.prompt}}
  Write the arguments for this call as a JSON object.
schemaFrom: schema
# With the server's grammar on there would be next to nothing to repair.
structuredOutput: false
temperature: 0.7
maxOutputTokens: 120
limits:
  maxAttempts: 3
  deadline: 10m
