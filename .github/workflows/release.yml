name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  ci:
    uses: ./.github/workflows/ci.yml

  build:
    needs: ci
    # The oldest runners, since a binary needs a glibc at least as new as its builder's.
    strategy:
      matrix:
        include:
          - { runner: ubuntu-22.04, targets: archive crates clients sbom }
          - { runner: ubuntu-22.04-arm, targets: archive }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: ./.github/actions/setup
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: actions/setup-java@v5
        with:
          distribution: temurin
          java-version: "17"
      - name: The tag is the version
        run: test "$GITHUB_REF_NAME" = "v$(make --silent version)"
      - run: make ${{ matrix.targets }}
      - uses: actions/upload-artifact@v5
        with:
          name: ${{ matrix.runner }}
          path: target/dist/
          if-no-files-found: error

  publish:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
      id-token: write
      attestations: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v6
        with:
          path: target/dist
          merge-multiple: true
      - run: make checksums
      - uses: actions/attest-build-provenance@v3
        with:
          subject-checksums: target/dist/SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --notes-file CHANGELOG.md target/dist/*
        env:
          GH_TOKEN: ${{ github.token }}
