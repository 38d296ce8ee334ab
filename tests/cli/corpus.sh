#!/usr/bin/env bash
# Sends every file of the corpus through the command on one engine. Usage: corpus.sh DEVICE
# STREAK_CORPUS is a folder of NAME.xz files, with a MANIFEST.tsv whose first and seventh columns are name and SHA-256.
set -euo pipefail
device=$1
readonly skipped=77

[[ -n ${STREAK_CORPUS:-} ]] || { echo "skipped: STREAK_CORPUS is not set"; exit $skipped; }
if [[ $device == gpu ]] && ! nvidia-smi -L >/dev/null 2>&1; then
  echo "skipped: no GPU"
  exit $skipped
fi

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir "$work/plain"
tail -n +2 "$STREAK_CORPUS/MANIFEST.tsv" | awk -F '\t' '{ print $7 "  " $1 }' >"$work/sums"
mapfile -t names < <(cut -c 67- "$work/sums")
for name in "${names[@]}"; do xz -dc "$STREAK_CORPUS/$name.xz" >"$work/plain/$name"; done
cd "$work/plain"

for level in -0 -1 -2 -6; do
  streak encode "$level" --device "$device" "${names[@]}"
  streak encode "$level" --device reference -c "${names[@]}" | cmp - <(cat "${names[@]/%/.strk}")
  rm "${names[@]}"
  streak decode --device "$device" "${names[@]/%/.strk}"
  rm "${names[@]/%/.strk}"
  sha256sum --check "$work/sums"
done
