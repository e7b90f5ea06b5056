name: Test

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: test-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    # A named release, because the sandbox depends on the kernel and its settings.
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    env:
      # PyPI's PyTorch brings several GB of CUDA libraries, which could fill the runner's disk.
      PIP_EXTRA_INDEX_URL: https://download.pytorch.org/whl/cpu
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
          # The tests get their data as wheels from the package index, so this keeps that too.
          cache: pip
          cache-dependency-path: |
            constraints.txt
            seqbook/data/registry.toml
      - name: Allow the user namespaces that the sandbox needs
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: make test
