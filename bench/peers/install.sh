#!/usr/bin/env bash
# The peers have dependencies of their own, kept apart from mendloop's. It needs Python and micromamba.
set -euo pipefail
cd "$(dirname "$0")"
[ -d node_modules ] || npm ci
[ -d .venv ] || { python3 -m venv .venv && .venv/bin/pip install -q -r requirements.txt; }

# promptfoo needs Node 22. Of its optional packages, it needs only the driver of its database.
if [ ! -d .promptfoo/node_modules ]; then
  micromamba create -y -q -p "$PWD/.promptfoo/node" -c conda-forge nodejs=22
  PATH=$PWD/.promptfoo/node/bin:$PATH npm install --prefix .promptfoo --omit=optional \
    promptfoo@0.126.0 @libsql/linux-x64-gnu
fi
