#!/usr/bin/env bash
# Installs the package from the working tree into BUILD/site, and tests it. Usage: run.sh SOURCE BUILD
set -euo pipefail
source=$1 build=$2

if ! python3 -c 'import hypothesis, nanobind, nanobind_backend, pytest, scikit_build_core'; then
  echo "skipped: this python3 lacks what ./dev test installs"
  exit 77
fi
# At the same depth as this build, so that ccache can serve it.
SKBUILD_BUILD_DIR=$build-wheel \
  python3 -m pip install --quiet --no-build-isolation --no-deps --upgrade --target "$build/site" "$source"
PYTHONPATH=$build/site PYTHONDONTWRITEBYTECODE=1 python3 -m pytest --quiet -rs "$source/tests/python"
