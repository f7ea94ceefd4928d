# CCCL's own script builds and measures both commits. Credentials for a compiler cache would go
# here, and the pull request's code could then read them.
name: Benchmark
run-name: Benchmark on ${{ inputs.gpu }} ${{ inputs.id }}

on:
  workflow_dispatch:
    inputs:
      id: { description: Proofgate's id for this run, required: true, type: string }
      base: { description: The commit to compare with, required: true, type: string }
      head: { description: The commit to measure, required: true, type: string }
      gpu: { description: The runner's GPU, required: true, type: string }
      cub: { description: Filters for CUB targets, type: string }
      python: { description: Filters for Python benchmarks, type: string }
      args: { description: More arguments for NVBench, type: string }

permissions:
  contents: read

cache-mode: read

jobs:
  compare:
    runs-on: linux-amd64-gpu-${{ inputs.gpu }}-latest-1
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          ref: ${{ inputs.head }}
          fetch-depth: 0
          persist-credentials: false
      - name: Measure the base and the head
        shell: bash
        env:
          BASE: ${{ inputs.base }}
          HEAD: ${{ inputs.head }}
          CUB: ${{ inputs.cub }}
          PYTHON: ${{ inputs.python }}
          ARGS: ${{ inputs.args }}
        run: |
          set -o noglob # the filters are split at spaces, and nothing else happens to them
          set -- "$BASE" "$HEAD" --arch native ${ARGS:+--nvbench-args "$ARGS"}
          for filter in $CUB; do set -- "$@" --cub-filter "$filter"; done
          for filter in $PYTHON; do set -- "$@" --python-filter "$filter"; done
          .devcontainer/launch.sh -d --cuda 13.3 --host gcc14 --gpus all -- ci/bench/bench.sh "$@"
      - if: always()
        uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with: { name: bench, path: bench-artifacts, retention-days: 14 }
