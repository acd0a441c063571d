name: Set up
description: Provides what the make targets expect. They install the rest themselves.
runs:
  using: composite
  steps:
    - uses: mamba-org/setup-micromamba@v2
      with:
        init-shell: none
    - shell: bash
      run: |
        version=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
        rustup toolchain install "$version" --profile minimal
        rustup default "$version"
