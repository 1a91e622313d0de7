#!/usr/bin/env bash
# Runs the paired experiment on 100 tasks, evenly spaced through the file, against serve.sh's models.
# usage: bench/real-model/experiment.sh TOOL_CALL_TASKS.jsonl OUT_DIR [MODELS]
set -euo pipefail
here=$(dirname "$0")
awk -v total="$(wc -l <"$1")" 'int(NR * 100 / total) > int((NR - 1) * 100 / total)' "$1" |
  node "$here/../../dist/cli/main.js" experiment "$here/tool-call.yaml" - --out "$2" \
    --models "${3:-smollm2-360m,smollm2-1.7b}" --concurrency 1
