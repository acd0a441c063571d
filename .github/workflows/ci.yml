name: CI

on:
  push:
    branches: [main]
  pull_request:
  # Advisories appear without a commit.
  schedule:
    - cron: "17 4 * * 1"
  workflow_call:

permissions:
  contents: read

jobs:
  check:
    name: ${{ matrix.command }}
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        command:
          - .ci/run
          - make audit
          - make coverage
          - make crates
          - make test-install
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: ./.github/actions/setup
      - run: ${{ matrix.command }}
