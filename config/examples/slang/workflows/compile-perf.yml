name: Compile times
run-name: Compile times ${{ inputs.id }}

on:
  workflow_dispatch:
    inputs:
      id: { description: Proofgate's id for this run, required: true, type: string }
      head: { description: The commit to measure, required: true, type: string }
      corpus: { description: The commit of MDL-SDK, required: true, type: string }
      samples: { description: Timed runs of each workload, required: true, type: string }
      only: { description: The workloads to run, type: string }

permissions:
  contents: read

jobs:
  sweep:
    runs-on: { group: nvrgfx, labels: [Windows, X64, nvrgfx-perf] }
    defaults:
      run: { shell: bash }
    env:
      SHADERS: examples/mdl_sdk/dxr/content/slangified
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          ref: ${{ inputs.head }}
          fetch-depth: 0
          submodules: recursive
          persist-credentials: false
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          repository: shader-slang/MDL-SDK
          ref: ${{ inputs.corpus }}
          path: mdl
          sparse-checkout: ${{ env.SHADERS }}
          persist-credentials: false
      - uses: ./.github/actions/common-setup # zizmor: ignore[self-repository] that of the measured commit
        with: { os: windows, platform: x86_64, compiler: cl, config: release, build-llvm: true }
      - name: Build as a release is built
        run: |
          cmake --fresh --preset default -DSLANG_ENABLE_RELEASE_LTO=ON \
            -DSLANG_STANDARD_MODULE_DEVELOP_BUILD=OFF -DSLANG_SLANG_LLVM_FLAVOR=USE_SYSTEM_LLVM
          cmake --build --preset release
      - name: Measure
        working-directory: tools/compile-perf
        env:
          SAMPLES: ${{ inputs.samples }}
          ONLY: ${{ inputs.only }}
        run: |
          install -D -t corpus/mdl "../../mdl/$SHADERS"/*.slang
          python bench.py --slangc ../../build/Release/bin/slangc.exe --out ../../sweep \
            --label head --warmup 1 --samples "$SAMPLES" ${ONLY:+--only "$ONLY"}
      - if: always()
        uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with: { name: sweep, path: sweep }
