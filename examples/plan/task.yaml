# Plans changes to this repository.
name: plan
model:
  provider: openai-compatible
  name: qwen3:8b
  baseUrl: http://127.0.0.1:11434/v1
plan:
  root: ../..
  scope: [src/validation/**, test/validation/**]
  forbidden: [.ci/**, test/histories/**]
  acceptance:
    - A number that would be rounded is rejected
limits:
  deadline: 2m
