#!/usr/bin/env bash
# Installs the agent CLIs of package.json under the directory $1, unless they are there, and prints the value for KATA_TEST_AGENTS.
set -euo pipefail
manifest=$(dirname "$0")/package.json
prefix=$1/agents-$(sha256sum <"$manifest" | cut -c1-12)

if [[ $(node --version 2>/dev/null) != v26.* ]]; then
  [ -x "$1/node/bin/node" ] || micromamba create -y -q -p "$1/node" -c conda-forge 'nodejs=26' >&2
  PATH=$1/node/bin:$PATH
fi
if [ ! -e "$prefix/installed" ]; then
  mkdir -p "$prefix"
  cp "$manifest" "$prefix"
  npm install --prefix "$prefix" --ignore-scripts --no-audit --no-fund >&2
  # These two scripts link the platform's binary, and may run it. They get no network and an empty home.
  for script in @anthropic-ai/claude-code/install.cjs opencode-ai/postinstall.mjs; do
    env -i PATH="$PATH" HOME="$(mktemp -d -p "$prefix")" unshare -rn node "$prefix/node_modules/$script" >&2
  done
  touch "$prefix/installed"
fi
echo "$prefix/node_modules/.bin:$(dirname "$(command -v node)")"
