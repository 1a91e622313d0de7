#!/usr/bin/env bash
# The production Temporal server on Postgres, on loopback, until it is sent SIGTERM.
# usage: temporal-postgres-up.sh BUILD FOLDER PORT...
# BUILD comes from temporal-build.sh, FOLDER is empty, and of the nine ports the first is the server's.
# Postgres's programs are in POSTGRES_BIN, or where Debian puts them. DYNAMIC_CONFIG names a tuning file.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
build=$1 folder=$2 ports=("${@:3}")
database_port=${ports[8]}
postgres_bin=${POSTGRES_BIN:-$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -1)}
cd "$folder"
mkdir postgres

# Postgres refuses to run as root.
as_user=()
if [ "$(id -u)" = 0 ]; then
  chmod 755 . && chown nobody postgres
  as_user=(runuser -u nobody --)
fi
postgres() { "${as_user[@]}" "$postgres_bin/$1" -D "$folder/postgres" "${@:2}" >/dev/null; }
postgres initdb -U temporal -A trust -E UTF8 --locale=C --no-sync
trap 'kill -KILL ${server:-} 2>/dev/null || true; postgres pg_ctl -m immediate stop' EXIT
trap exit TERM INT
postgres pg_ctl -w -l postgres/log -o "-p $database_port -h 127.0.0.1 -k ''" start

# Compose runs this at every start, so it must also work on databases that are ready.
for _ in new ready; do
  PATH=$build:$PATH POSTGRES_SEEDS=127.0.0.1 DB_PORT=$database_port SCHEMAS=$build/schema \
    sh "$root/docker/schemas.sh" >schemas.log 2>&1 || { cat schemas.log >&2 && exit 1; }
done

store() { echo "{ sql: { pluginName: postgres12, databaseName: $1, connectAddr: '127.0.0.1:$database_port', connectProtocol: tcp, user: temporal, maxConns: 10 } }"; }
service() { echo "{ rpc: { grpcPort: ${ports[$1]}, membershipPort: ${ports[$1 + 4]}, bindOnLocalHost: true } }"; }
cat >server.yaml <<CONFIG
log: { stdout: true, level: error }
persistence:
  defaultStore: main
  visibilityStore: visibility
  numHistoryShards: 4
  datastores: { main: $(store temporal), visibility: $(store temporal_visibility) }
global: { membership: { broadcastAddress: 127.0.0.1 } }
services: { frontend: $(service 0), history: $(service 1), matching: $(service 2), worker: $(service 3) }
clusterMetadata:
  failoverVersionIncrement: 10
  masterClusterName: active
  currentClusterName: active
  clusterInformation: { active: { enabled: true, initialFailoverVersion: 1, rpcAddress: '127.0.0.1:${ports[0]}' } }
${DYNAMIC_CONFIG:+dynamicConfigClient: { filepath: '$DYNAMIC_CONFIG', pollInterval: 60s \}}
CONFIG
"$build/server" --config-file server.yaml --allow-no-auth start >server.log 2>&1 &
server=$!
wait $server || tail server.log >&2
