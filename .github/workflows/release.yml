# Builds the packages of a version's tag, and attaches them to a draft release. They are not signed.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  package:
    strategy:
      fail-fast: false
      matrix:
        include:
          # The oldest system that the .deb should run on.
          - os: ubuntu-22.04
            build: make package
            files: target/package/*
          - os: macos-latest
            build: ui/node_modules/.bin/tauri build --bundles dmg -- --locked
            files: target/release/bundle/dmg/*.dmg
          # Windows has no OpenSSL for SQLCipher to use.
          - os: windows-latest
            build: ui/node_modules/.bin/tauri build --bundles nsis --features vendored-openssl -- --locked
            files: target/release/bundle/nsis/*.exe
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 24
      - run: rustup update stable
      # Git's own Perl, which this shell finds first, cannot build OpenSSL.
      - if: runner.os == 'Windows'
        run: echo "OPENSSL_SRC_PERL=C:/Strawberry/perl/bin/perl.exe" >>"$GITHUB_ENV"
      - run: npm ci && npm run build
        working-directory: ui
      - run: ${{ matrix.build }}
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.os }}
          path: ${{ matrix.files }}
          if-no-files-found: error

  release:
    needs: package
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: sha256sum -- * >SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --draft --repo "$GITHUB_REPOSITORY" --notes "See CHANGELOG.md." -- *
        env:
          GH_TOKEN: ${{ github.token }}
