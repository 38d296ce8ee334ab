#!/usr/bin/env bash
# Runs random jobs in two processes at once on one card. Usage: two_processes.sh GPU_ENGINE_TEST
set -euo pipefail
jobs=("$1" --no-skip --test-case='random jobs on a shared card')
"${jobs[@]}" &
other=$!
status=0
"${jobs[@]}" || status=$?
wait "$other"
exit "$status"
