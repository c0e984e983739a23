# This workflow has not been run on GitHub. Its Linux steps have been run locally; see docs/unity.md.
name: release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  native:
    strategy:
      fail-fast: false
      matrix:
        # `cargo xtask dist` links for glibc 2.17 on any Linux.
        os: [ubuntu-22.04, windows-latest, macos-latest, macos-15-intel]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - run: rustup default 1.95
      - run: cargo xtask dist cli c
      - uses: actions/upload-artifact@v4
        with:
          name: native-${{ matrix.os }}
          path: dist/

  packages:
    needs: native
    runs-on: ubuntu-22.04
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - run: rustup default 1.95
      - run: sudo apt-get update && sudo apt-get install --no-install-recommends clang wasi-libc
      - uses: actions/download-artifact@v4
        with:
          pattern: native-*
          merge-multiple: true
          path: dist/
      - run: cargo xtask install-check
      - run: cargo xtask dist crates npm viewer unity
      - uses: actions/upload-artifact@v4
        with:
          name: release
          path: dist/
