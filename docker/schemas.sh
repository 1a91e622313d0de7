#!/bin/sh
# Creates Temporal's two databases and brings them up to date. It runs at every start.
set -eu

prepare() {
  tool="temporal-sql-tool --plugin postgres12 --ep ${POSTGRES_SEEDS:-postgres} -p ${DB_PORT:-5432} -u temporal --db $1"
  $tool create
  $tool setup-schema -v 0.0
  $tool update-schema -d "${SCHEMAS:-/etc/temporal/schema}/postgresql/v12/$2/versioned"
}

prepare temporal temporal
prepare temporal_visibility visibility
