# A tag vVERSION publishes proofgate-TARGET for each platform, and SHA256SUMS.
name: Release

on:
  push:
    tags: ['v*']

permissions: {}

concurrency:
  group: release-${{ github.ref }}

env:
  RUST_VERSION: '1.95'

defaults:
  run:
    shell: bash

jobs:
  build:
    name: ${{ matrix.target }}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    permissions:
      contents: read
    strategy:
      matrix:
        include:
          - { target: x86_64-unknown-linux-musl, runner: ubuntu-24.04 }
          - { target: aarch64-unknown-linux-musl, runner: ubuntu-24.04-arm }
          - { target: x86_64-apple-darwin, runner: macos-15-intel }
          - { target: aarch64-apple-darwin, runner: macos-15 }
          - { target: x86_64-pc-windows-msvc, runner: windows-2025, suffix: .exe }
    env:
      TARGET: ${{ matrix.target }}
      BUILT: target/${{ matrix.target }}/release/proofgate${{ matrix.suffix }}
      ASSET: proofgate-${{ matrix.target }}${{ matrix.suffix }}
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false

      # Linked statically, so that it runs in any distribution's container, however old.
      - name: Build against musl
        if: runner.os == 'Linux'
        run: |
          docker run --rm --volume "$PWD:/src" --workdir /src "rust:$RUST_VERSION-alpine" sh -c \
            "apk add --no-cache build-base cmake linux-headers perl &&
             cargo build --release --locked --target $TARGET"
          file "$BUILT" | grep -E 'statically linked|static-pie linked'

      - name: Build
        if: runner.os != 'Linux'
        env:
          # No Visual C++ runtime to install on a runner, and no assembler to install here.
          CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUSTFLAGS: -C target-feature=+crt-static
          AWS_LC_SYS_PREBUILT_NASM: '1'
        run: |
          rustup toolchain install "$RUST_VERSION" --profile minimal --target "$TARGET" --no-self-update
          cargo "+$RUST_VERSION" build --release --locked --target "$TARGET"

      - name: Hold its version against the tag
        run: |
          cp "$BUILT" "$ASSET"
          test "$("./$ASSET" --version)" = "proofgate ${GITHUB_REF_NAME#v}"

      # The tests run only on Linux. This gates, runs and judges a change on each platform.
      - name: Run the demo
        run: |
          "./$ASSET" demo --once

      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: ${{ matrix.target }}
          path: ${{ env.ASSET }}
          if-no-files-found: error
          retention-days: 1

  publish:
    name: Publish
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write # to create the release
    steps:
      - uses: actions/download-artifact@d3f86a106a0bac45b974a628896c90dbdf5c8093 # v4.3.0
        with:
          merge-multiple: true

      - name: Publish the builds with their checksums
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          sha256sum proofgate-* | tee SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --verify-tag \
            --generate-notes proofgate-* SHA256SUMS
