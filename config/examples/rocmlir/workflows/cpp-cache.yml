# Saves the build folder that cpp-job.yml restores. It runs only commits that have been pushed to
# `develop` or a release branch. The image, the path and the key must be those of the check.
name: C/C++ build cache
run-name: C/C++ build cache ${{ inputs.id }}

on:
  workflow_dispatch:
    inputs:
      id: { description: Proofgate's id for this run, required: true, type: string }
      head: { description: The commit to build, required: true, type: string }

permissions:
  contents: read

jobs:
  save:
    runs-on: ubuntu-latest
    container:
      image: rocm/mlir:rocm7.2-latest # zizmor: ignore[unpinned-images] the check's image
      options: --user root
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          ref: ${{ inputs.head }}
          persist-credentials: false

      - name: Trust the checkout, and find the vendored trees' id
        id: external
        run: |
          git config --global --add safe.directory "$GITHUB_WORKSPACE"
          echo "tree=$(git rev-parse HEAD:external)" >> "$GITHUB_OUTPUT"

      - id: cache
        uses: actions/cache/restore@0057852bfaa89a56745cba8c7296529d2fc39830 # v4.3.0
        with:
          path: build
          key: cpp-${{ steps.external.outputs.tree }}-${{ hashFiles('CMakeLists.txt', 'cmake/**', 'mlir/**/CMakeLists.txt') }}
          restore-keys: cpp-${{ steps.external.outputs.tree }}-

      - if: steps.cache.outputs.cache-hit != 'true'
        run: bash .github/scripts/generate-headers.sh

      - if: steps.cache.outputs.cache-hit != 'true'
        uses: actions/cache/save@0057852bfaa89a56745cba8c7296529d2fc39830 # v4.3.0
        with:
          path: build
          key: ${{ steps.cache.outputs.cache-primary-key }}
