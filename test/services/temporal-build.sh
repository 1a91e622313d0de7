#!/usr/bin/env bash
# Builds the production Temporal server and its schema tool, at Compose's version, unless FOLDER has them.
# usage: temporal-build.sh FOLDER    (needs Go)
set -euo pipefail
version=$(sed -n 's|.*image: temporalio/server:||p' "$(dirname "$0")/../../docker-compose.yml")
folder=$1 module=go.temporal.io/server
[ "$(cat "$folder/version" 2>/dev/null)" != "$version" ] || exit 0
mkdir -p "$folder"

# Unoptimised code builds sooner, and a test is not a benchmark.
GOBIN=$folder CGO_ENABLED=0 GOGC=400 go install -gcflags='all=-N -l -dwarf=false' -ldflags='-s -w' \
  "$module/cmd/server@v$version" "$module/cmd/tools/sql@v$version"
mv "$folder/sql" "$folder/temporal-sql-tool"
rm -rf "$folder/schema"
cp -R "$(go env GOMODCACHE)/$module@v$version/schema" "$folder/schema"
chmod -R u+w "$folder/schema"
echo "$version" >"$folder/version"
