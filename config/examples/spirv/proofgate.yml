# ROCm's SPIR-V translator: one build of LLVM is handed to three suites, so `/test comgr` runs only
# that suite. The checks use the job workflow as it is shipped.
version: 1

on:
  pull_request: { branches: [amd-staging] }
  manual:

runners:
  scale: { labels: [azure-linux-scale-rocm] }

checks:
  build:
    name: Build
    <<: &common
      runner: scale
      forks: writers
      container: ghcr.io/rocm/therock_build_manylinux_x86_64@sha256:702a5133851e6d1daf1207d2c9fbb01c2667914a5b6dc5a01faeb3ce66ea6421
    timeout: 2h
    env: { LLVM_URL: 'https://github.com/ROCm/llvm-project', CMAKE_GENERATOR: Ninja }
    # There is no `reuse`, as the LLVM that it fetches depends on the commits' times.
    # The base is built hours after the head, and needs the same LLVM. So both take the branch as it
    # was when the newer of the two commits was made.
    build: |
      if [ "$PROOFGATE_BASE_SHA" ]; then
        made=$(git show -s --format=%ct "$PROOFGATE_HEAD_SHA" "$PROOFGATE_BASE_SHA" | sort -n | tail -1)
        set -- --before="@$made"
      fi
      git clone --quiet --bare --filter=tree:0 --no-tags --single-branch -b amd-staging "$LLVM_URL" llvm-history
      commit=$(git -C llvm-history rev-list -1 --first-parent "$@" amd-staging)
      rm -rf llvm-history
      echo "LLVM is at ${commit:?amd-staging has no commit that old}"
      git init --quiet llvm-project
      git -C llvm-project fetch --quiet --depth=1 "$LLVM_URL" "$commit"
      git -C llvm-project checkout --quiet --detach "$commit"
    run: |
      release=-DCMAKE_BUILD_TYPE=Release
      translator=-DLLVM_EXTERNAL_SPIRV_LLVM_TRANSLATOR_SOURCE_DIR=$PWD
      llvm=-DLLVM_DIR=$PWD/build/lib/cmake/llvm

      cmake -S llvm-project/llvm -B build $release -DLLVM_ENABLE_ASSERTIONS=ON \
        -DLLVM_ENABLE_PROJECTS='clang;lld' -DLLVM_TARGETS_TO_BUILD='AMDGPU;X86;SPIRV' \
        -DLLVM_EXTERNAL_PROJECTS=SPIRV-LLVM-Translator "$translator" \
        -DLLVM_INCLUDE_TESTS=ON -DLLVM_INSTALL_GTEST=ON -DLLVM_LIT_ARGS='-sv --no-progress-bar'
      ninja -C build amd-llvm-spirv clang-test-depends llvm-test-depends

      cmake -S llvm-project/amd/device-libs -B build-device-libs $release "$llvm" -DCMAKE_PREFIX_PATH="$PWD/build"
      ninja -C build-device-libs

      # Without the translator's headers, Comgr skips its SPIR-V tests.
      cmake -S llvm-project/amd/comgr -B build-comgr $release "$llvm" "$translator" -DBUILD_TESTING=ON \
        -DCMAKE_PREFIX_PATH="$PWD/build;$PWD/build-device-libs"
      ninja -C build-comgr amd_comgr

      # A stripped file keeps its time, or ninja would link again whatever uses it.
      find build build-device-libs build-comgr -type f \( -perm -u+x -o -name '*.a' -o -name '*.so*' \) -print0 |
        while IFS= read -r -d '' file; do
          touch -r "$file" unstripped.time
          strip --strip-unneeded "$file" 2> /dev/null || true # scripts cannot be stripped
          touch -r unstripped.time "$file"
        done
    # LLVM's sources go along, so that the suites get that commit, with the times that it was built from.
    outputs: [llvm-project, build, build-device-libs, build-comgr]

  # Upstream breaks a test now and then, so only the failures that the change brings decide.
  translator:
    name: Translator lit
    <<: *common
    needs: [build]
    timeout: 30m
    run: LIT_OPTS="-o '$PWD/lit.json'" ninja -C build -k 0 check-amd-llvm-spirv
    tests: { reports: [lit.json] }

  codegen:
    name: SPIR-V codegen
    <<: *common
    needs: [build]
    timeout: 15m
    run: ninja -C build check-llvm-codegen-spirv

  comgr:
    name: Comgr
    <<: *common
    needs: [build]
    timeout: 30m
    # The target hides the output of CTest's failures, and Comgr keeps the compiler's to itself.
    run: |
      if ninja -C build-comgr check-comgr; then exit 0; fi
      AMD_COMGR_REDIRECT_LOGS=stderr ctest --test-dir build-comgr --rerun-failed --output-on-failure
      exit 1
