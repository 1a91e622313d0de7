#!/usr/bin/env bash
# The peers have dependencies of their own, kept apart from mendloop's.
set -euo pipefail
cd "$(dirname "$0")"
[ -d node_modules ] || npm ci
[ -d .venv ] || { python3 -m venv .venv && .venv/bin/pip install -q -r requirements.txt; }
