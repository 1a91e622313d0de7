#!/bin/sh
# Creates the namespace, with histories kept for a year, and mendloop's search attributes.
set -eu

temporal operator namespace describe --namespace default >/dev/null 2>&1 ||
  temporal operator namespace create --namespace default --retention 365d

# A new namespace takes a few seconds to reach every part of the server.
for try in $(seq 30); do
  temporal operator search-attribute list --namespace default >/dev/null 2>&1 && break
  sleep 1
done
for name in MendloopTask MendloopStatus MendloopReason MendloopError; do
  temporal operator search-attribute create --namespace default --name $name --type Keyword
done
