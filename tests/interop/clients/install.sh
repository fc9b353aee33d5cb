#!/usr/bin/env bash
# Installs the Python and Node.js clients, and their linters, in the given folder.
# Set WEIR_CLIENTS to that folder to run the tests.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
target=${1:?usage: install.sh FOLDER}

mkdir -p "$target"
[[ -x $target/python/bin/pip ]] || python3 -m venv "$target/python"
"$target/python/bin/pip" install --quiet --disable-pip-version-check --requirement "$here/python/requirements.txt"
cp "$here/node/package.json" "$target"
npm install --prefix "$target" --silent --no-audit --no-fund --ignore-scripts
