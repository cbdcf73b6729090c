name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    # The tests use Debian's Maven, Ruby and Chromium, which the runner's own would hide.
    container:
      image: python:3.11-bookworm
      # --privileged lets `unshare` make the namespaces that keep the real agents off the network.
      # --init reaps the processes that the tests of time limits kill.
      options: --privileged --init
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0 # Our own lessons name old commits.
          persist-credentials: false
      - name: Own the checkout, or git refuses to read it
        run: chown -R "$(id -u):$(id -g)" .
      - uses: actions/setup-node@v6
        with:
          node-version: 20
      - uses: mamba-org/setup-micromamba@v3
        with:
          init-shell: none
      - run: .ci/run

  install:
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    strategy:
      fail-fast: false
      matrix:
        python: ["3.11", "3.14"] # The oldest and the newest that pyproject.toml lists.
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - run: sh scripts/try-install python
