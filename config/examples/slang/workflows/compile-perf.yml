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
    env:
      SHADERS: examples/mdl_sdk/dxr/content/slangified
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          ref: ${{ inputs.head }}
          fetch-depth: 0
          submodules: recursive
          persist-credentials: false

      # A release is measured as it was published, since an old one may not build with today's recipe.
      # The tip is always built, even if it has just been tagged.
      - name: Look for a release tag
        id: release
        if: inputs.head != github.sha
        shell: bash
        run: |
          tag=$(git tag --points-at HEAD | sed -nE '/^v[0-9]{4}(\.[0-9]+)+$/p' | tail -1)
          echo "tag=$tag" >> "$GITHUB_OUTPUT"

      - if: ${{ !steps.release.outputs.tag }}
        uses: ./.github/actions/common-setup # zizmor: ignore[self-repository] that of the measured commit
        with: { os: windows, platform: x86_64, compiler: cl, config: release, build-llvm: true }

      # With a release's options. Without LTO, the first night would look far slower than the last release.
      - name: Build
        if: ${{ !steps.release.outputs.tag }}
        shell: pwsh
        run: |
          cmake --fresh --preset default -DSLANG_ENABLE_RELEASE_LTO=ON -DSLANG_STANDARD_MODULE_DEVELOP_BUILD=OFF `
            -DSLANG_SLANG_LLVM_FLAVOR=USE_SYSTEM_LLVM -DCMAKE_COMPILE_WARNING_AS_ERROR=false
          if ($LASTEXITCODE) { exit $LASTEXITCODE }
          cmake --workflow --preset release

      - name: Check out the default branch's suite
        uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          path: default-branch
          sparse-checkout: tools/compile-perf
          persist-credentials: false

      - name: Check out the corpus
        uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          repository: shader-slang/MDL-SDK
          ref: ${{ inputs.corpus }}
          path: mdl
          sparse-checkout: ${{ env.SHADERS }}
          persist-credentials: false

      - name: Measure
        shell: bash
        env:
          GITHUB_TOKEN: ${{ steps.release.outputs.tag && github.token }} # to download the release
          TAG: ${{ steps.release.outputs.tag }}
          CORPUS: ${{ inputs.corpus }}
          SAMPLES: ${{ inputs.samples }}
          ONLY: ${{ inputs.only }}
        run: |
          top=$GITHUB_WORKSPACE
          commit=$(git rev-parse HEAD)
          label=$(git show -s --format=%cs-%h)
          # Most releases are older than the suite, and all must run the same workloads.
          suite=tools/compile-perf
          if [ "$TAG" ] || [ ! -f $suite/bench.py ]; then suite=default-branch/$suite; fi
          mkdir -p $suite/corpus/mdl
          cp "mdl/$SHADERS"/*.slang $suite/corpus/mdl
          cd $suite

          slangc=$top/build/Release/bin/slangc.exe
          if [ "$TAG" ]; then
            python fetch_releases.py --repo "$top" --tags "$TAG" --out "$top/release"
            slangc=$(find "$top/release" -name slangc.exe -print -quit)
          fi
          python bench.py --slangc "$slangc" --out "$top/sweep/daily" --label "$label" \
            --warmup 1 --samples "$SAMPLES" ${ONLY:+--only "$ONLY"}
          # This writes the meta.json that names the machine. Points of two machines are never compared.
          python track.py register --results "$top/sweep" --index "$top/sweep/index.json" \
            --label "$label" --commit "$commit" --corpus-sha "$CORPUS"

      - if: always()
        uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with: { name: sweep, path: sweep/daily }
