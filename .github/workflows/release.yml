# A tag such as v0.2.0 builds a wheel, an npm package and an archive for each platform, tries the packages, and drafts a release of them.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        include:
          - {runner: ubuntu-24.04, target: x86_64-unknown-linux-gnu}
          - {runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu}
          - {runner: macos-15, target: aarch64-apple-darwin}
          - {runner: macos-15-intel, target: x86_64-apple-darwin}
          - {runner: windows-2025, target: x86_64-pc-windows-msvc}
    runs-on: ${{ matrix.runner }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - name: The tag is the package's version
        if: github.ref_type == 'tag'
        run: grep --fixed-strings --line-regexp "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml
      - uses: PyO3/maturin-action@v1
        with:
          target: ${{ matrix.target }}
          manylinux: 2_28
          args: --release --out wheels
      - name: Try the wheel
        run: .ci/try-wheel wheels/*.whl
      - name: Put the wheel's binary in an archive
        env:
          NAME: harness-${{ matrix.target }}
        run: |
          mkdir dist "$NAME"
          python -m zipfile --extract wheels/*.whl unpacked
          cp unpacked/*.data/scripts/harness* LICENSE README.md "$NAME"
          chmod +x "$NAME"/harness*
          tar -czf "dist/$NAME.tar.gz" "$NAME"
          cp wheels/*.whl dist
          .ci/pack-npm "$NAME"/harness* dist
      - name: Try the npm package
        run: .ci/try-npm dist
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.target }}
          path: dist
          if-no-files-found: error

  draft:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          path: dist
          merge-multiple: true
      - env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        working-directory: dist
        run: |
          sha256sum -- *.whl *.tar.gz *.tgz > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes ./*
