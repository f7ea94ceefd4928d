name: SPIR-V
run-name: SPIR-V ${{ inputs.id }}

on:
  workflow_dispatch:
    inputs:
      id: { description: Proofgate's id for this run, required: true, type: string }
      head: { description: The translator's commit to test, required: true, type: string }
      base: { description: The translator's commit to compare with, required: true, type: string }

permissions:
  contents: read

cache-mode: read

env:
  TRANSLATOR: llvm-project/llvm/projects/SPIRV-LLVM-Translator

jobs:
  build:
    runs-on: azure-linux-scale-rocm
    container: &image ghcr.io/rocm/therock_build_manylinux_x86_64@sha256:702a5133851e6d1daf1207d2c9fbb01c2667914a5b6dc5a01faeb3ce66ea6421
    outputs:
      # The branch moves on during the run, so the suites take the commit that was built.
      llvm: ${{ steps.llvm.outputs.commit }}
    steps:
      - id: llvm
        uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          repository: ROCm/llvm-project
          ref: amd-staging
          path: llvm-project
          persist-credentials: false
      - &head
        uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          ref: ${{ inputs.head }}
          path: ${{ env.TRANSLATOR }}
          persist-credentials: false
      - name: Build LLVM, the device libraries and Comgr
        env: { CMAKE_GENERATOR: Ninja, CMAKE_BUILD_TYPE: Release }
        run: |
          cmake -S llvm-project/llvm -B out/llvm -DLLVM_ENABLE_PROJECTS='clang;lld' \
            -DLLVM_TARGETS_TO_BUILD='AMDGPU;SPIRV;X86' -DLLVM_ENABLE_ASSERTIONS=ON -DLLVM_INSTALL_GTEST=ON
          cmake --build out/llvm -t amd-llvm-spirv clang-test-depends llvm-test-depends
          export CMAKE_PREFIX_PATH="$PWD/out/llvm:$PWD/out/device-libs"
          cmake -S llvm-project/amd/device-libs -B out/device-libs
          cmake --build out/device-libs
          cmake -S llvm-project/amd/comgr -B out/comgr -DBUILD_TESTING=ON \
            -DLLVM_EXTERNAL_SPIRV_LLVM_TRANSLATOR_SOURCE_DIR="$PWD/$TRANSLATOR"
          cmake --build out/comgr -t amd_comgr
          tar -cf out.tar out
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with: { name: build-tree, path: out.tar, retention-days: 1 }

  translator:
    needs: build
    runs-on: azure-linux-scale-rocm
    container: *image
    steps:
      - &llvm
        uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          repository: ROCm/llvm-project
          ref: ${{ needs.build.outputs.llvm }}
          path: llvm-project
          persist-credentials: false
      - *head
      - &download
        uses: actions/download-artifact@d3f86a106a0bac45b974a628896c90dbdf5c8093 # v4
        with: { name: build-tree }
      - &unpack
        name: Unpack the build, newer than the sources
        run: mkdir reports && tar -xf out.tar && find out -exec touch -h -d "@$(date +%s)" {} +
      # The reports decide, not these two steps. A missing report is never a pass.
      - name: Test the head
        continue-on-error: true
        run: LIT_OPTS="-o $PWD/reports/head.json" cmake --build out/llvm -t check-amd-llvm-spirv
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          ref: ${{ inputs.base }}
          path: ${{ env.TRANSLATOR }}
          persist-credentials: false
      - name: Test the base
        continue-on-error: true
        run: LIT_OPTS="-o $PWD/reports/base.json" cmake --build out/llvm -t check-amd-llvm-spirv
      - if: always()
        uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with: { name: translator-reports, path: reports }

  codegen:
    needs: build
    runs-on: azure-linux-scale-rocm
    container: *image
    steps:
      - *llvm
      - *head
      - *download
      - *unpack
      - run: cmake --build out/llvm -t check-llvm-codegen-spirv

  comgr:
    needs: build
    runs-on: azure-linux-scale-rocm
    container: *image
    steps:
      - *llvm
      - *head
      - *download
      - *unpack
      - run: cmake --build out/comgr -t check-comgr
        env: { CTEST_OUTPUT_ON_FAILURE: '1', AMD_COMGR_REDIRECT_LOGS: stderr }
