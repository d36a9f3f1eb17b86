name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-latest
    # Debian has a Chromium that runs outside a snap.
    container:
      image: golang:1.27-bookworm
      # The tests of agent CLIs create user, network and PID namespaces.
      options: --privileged
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # The compatibility tests build the first release from the history.
      - uses: mamba-org/setup-micromamba@v2
      - run: git config --global --add safe.directory "$PWD" && bash .ci/run
