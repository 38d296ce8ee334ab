#!/usr/bin/env bash
# Two builds write the same files at every level, and the second reads them. Usage: same_bytes.sh STREAK OTHER_STREAK
# The inputs are data/cells.u16, the golden files' contents, and the first 8 MiB of each file of STREAK_CORPUS.
set -euo pipefail
first=$(readlink -f "$1") second=$(readlink -f "$2")
data=$(dirname "$(readlink -f "$0")")/../../data
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

mkdir "$work/plain"
cp "$data/cells.u16" "$work/plain"
for file in "$data"/golden/*/*.strk; do "$first" decode -c "$file" >"$work/plain/$(basename "$file" .strk)"; done
for file in ${STREAK_CORPUS:+"$STREAK_CORPUS"/*.xz}; do
  head -c 8M < <(xz -dc "$file") >"$work/plain/$(basename "$file" .xz)"
done

cd "$work/plain"
for level in {0..9}; do
  "$first" encode --quiet "-$level" -O ../first -- *
  "$second" encode --quiet "-$level" -O ../second -- *
  diff -r ../first ../second
  "$second" decode -c ../first/* | cmp - <("$first" decode -c ../first/*)
  echo "level $level: the same $(find ../first -type f | wc -l) files"
  rm -r ../first ../second
done
