# CCCL: a project gets a full build when its own files change, and a lite build when only
# something that it depends on does. README.md compares this with CCCL's own selection.
version: 1

on: pull_request

runners:
  linux: { labels: ['linux-amd64-${{ matrix.machine }}'] }

flags:
  # What other projects depend on. The three header libraries all include each other, so whatever
  # depends on one depends on all, and one flag stands for them.
  headers: ['libcudacxx/include/**', 'cub/cub/**', 'thrust/thrust/**', '!**.md']
  cudax-api: ['cudax/include/**', '!**.md']
  c-parallel-api: ['c/parallel/include/**', 'c/parallel/src/**', '!**.md']
  c2h: ['c2h/**', '!**.md']

  # Each project's own files.
  libcudacxx: ['libcudacxx/**', '!**.md']
  cub: ['cub/**', '!**.md']
  thrust: ['thrust/**', '!**.md']
  cudax: ['cudax/**', '!**.md']
  c-parallel: ['c/parallel/**', '!**.md']
  c-parallel-v2: ['c/parallel.v2/**', '!**.md']
  c-stf: ['c/experimental/stf/**', '!**.md']
  python-cccl: ['python/cuda_cccl/**', pyproject.toml, '!**.md']
  python-stf: ['python/cuda_stf/**', '!**.md']
  tsan-options: [c/parallel/CMakeLists.txt]
  packaging: ['examples/**', 'test/cmake/**', 'ci/test/**', '!**.md']
  stdpar: ['test/stdpar/**', '!**.md']
  nvbench-helper: ['nvbench_helper/**', 'benchmarks/cmake/**', '!**.md']
  nvrtcc: ['nvrtcc/**', '!**.md']
  tidy-options: [.clang-tidy]

  # Every other file, a new folder included, builds everything in full.
  core:
    - '**'
    # Files with a flag above
    - '!libcudacxx/**'
    - '!cub/**'
    - '!thrust/**'
    - '!cudax/**'
    - '!c2h/**'
    - '!c/parallel/**'
    - '!c/parallel.v2/**'
    - '!c/experimental/stf/**'
    - '!python/cuda_cccl/**'
    - '!python/cuda_stf/**'
    - '!pyproject.toml'
    - '!examples/**'
    - '!test/cmake/**'
    - '!ci/test/**'
    - '!test/stdpar/**'
    - '!nvbench_helper/**'
    - '!benchmarks/cmake/**'
    - '!nvrtcc/**'
    - '!.clang-tidy'
    # Prose, and settings that no build reads
    - '!**.md'
    - '!docs/**'
    - '!LICENSE*'
    - '!cccl-version.json'
    - '!.branch_notes/**'
    - '!.clang-format*'
    - '!.clangd'
    - '!.coderabbit.yaml'
    - '!.devcontainer/img/**'
    - '!.git-blame-ignore-revs'
    - '!.gitignore'
    - '!.github/CODEOWNERS'
    - '!.github/ISSUE_TEMPLATE/**'
    - '!.github/copy-pr-bot.yaml'
    - '!.github/problem-matchers/problem-matcher.json'
    # Benchmarks, downstream builds and housekeeping, which have workflows of their own
    - '!benchmarks/scripts/**'
    - '!ci/bench/**'
    - '!ci/bench*.yaml'
    - '!ci/matx/**'
    - '!ci/pytorch/**'
    - '!ci/rapids/**'
    - '!.github/actions/docs-build/**'
    - '!.github/workflows/backport-prs.yml'
    - '!.github/workflows/bench*.yml'
    - '!.github/workflows/build-docs.yml'
    - '!.github/workflows/build-matx.yml'
    - '!.github/workflows/build-pytorch.yml'
    - '!.github/workflows/build-rapids.yml'
    - '!.github/workflows/compile-time-bench.yml'
    - '!.github/workflows/git-bisect.yml'
    - '!.github/workflows/project_automation*.yml'
    - '!.github/workflows/release*.yml'
    - '!.github/workflows/triage_rotation.yml'
    - '!.github/workflows/update_branch_version.yml'
    - '!.github/workflows/verify-devcontainers.yml'

# A lite check names the flags of all that its project depends on, directly or not, and stands
# back for the full check. A cell runs ci/JOB_PROJECT.sh in one of CCCL's development containers.
# It gets neither prose nor the other libraries' tests, so a push that changes only those runs nothing again.
checks:
  libcudacxx: &libcudacxx-job
    if: { flags: &libcudacxx [core, libcudacxx] }
    <<: &script
      runner: linux
      reuse: true
      checkout: ['**', '!docs', '!*.md', '!.github', '!libcudacxx/test', '!cub/test', '!thrust/testing', '!cudax/test']
      run: >-
        .devcontainer/launch.sh --docker --env PEDANTIC=1
        --cuda "$PROOFGATE_MATRIX_CUDA" --host "$PROOFGATE_MATRIX_HOST"
        -- "ci/${PROOFGATE_MATRIX_JOB}_$PROJECT.sh" $PROOFGATE_MATRIX_ARGS
    env: { PROJECT: libcudacxx }
    checkout: ['**', '!docs', '!*.md', '!.github', '!c', '!python', '!cub/test', '!thrust/testing', '!cudax']
    matrix: &library-full
      - { job: build, cuda: 12.0, host: gcc12, args: -std 17, machine: cpu16 }
      - { job: build, cuda: 12.0, host: llvm14, args: -std 17, machine: cpu16 }
      - { job: build, cuda: 12.9, host: gcc14, args: -std 20, machine: cpu16 }
      - { job: build, cuda: 12.9, host: llvm19, args: -std 20, machine: cpu16 }
      - { job: build, cuda: 13.3, host: gcc11, args: -std 17, machine: cpu16 }
      - { job: test, cuda: 13.3, host: llvm21, args: -std 20, machine: gpu-rtxa6000-latest-1 }
      - { job: test, cuda: 13.3, host: gcc15, args: -std 20, machine: gpu-h100-latest-1 }
  libcudacxx-lite:
    if: { flags: [headers, c2h], not-flags: *libcudacxx }
    <<: *libcudacxx-job
    matrix: &library-lite
      - { job: build, cuda: 13.3, host: llvm21, args: -std 20, machine: cpu16 }
      - { job: test, cuda: 13.3, host: gcc15, args: -std 20, machine: gpu-rtxa6000-latest-1 }

  cub: &cub-job
    if: { flags: &cub [core, cub] }
    <<: *script
    env: { PROJECT: cub }
    checkout: ['**', '!docs', '!*.md', '!.github', '!c', '!python', '!libcudacxx/test', '!thrust/testing', '!cudax']
    matrix: *library-full
  cub-lite:
    if: { flags: [headers, c2h, nvbench-helper], not-flags: *cub }
    <<: *cub-job
    matrix: *library-lite

  thrust: &thrust-job
    if: { flags: &thrust [core, thrust] }
    <<: *script
    env: { PROJECT: thrust }
    checkout: ['**', '!docs', '!*.md', '!.github', '!c', '!python', '!libcudacxx/test', '!cub/test', '!cudax']
    matrix: *library-full
  thrust-lite:
    if: { flags: [headers, nvbench-helper], not-flags: *thrust }
    <<: *thrust-job
    matrix: *library-lite

  cudax: &cudax-job
    if: { flags: &cudax [core, cudax] }
    <<: *script
    env: { PROJECT: cudax }
    checkout: ['**', '!docs', '!*.md', '!.github', '!c', '!python', '!libcudacxx/test', '!cub/test', '!thrust/testing']
    matrix: *library-full
  cudax-lite:
    if: { flags: [headers, c2h, nvbench-helper], not-flags: *cudax }
    <<: *cudax-job
    matrix: *library-lite

  c-parallel: &c-parallel-job
    if: { flags: &c-parallel [core, c-parallel] }
    <<: *script
    env: { PROJECT: cccl_c_parallel }
    matrix: &c-full
      - { job: test, cuda: 12.9, host: gcc13, args: -std 20, machine: gpu-t4-latest-1 }
      - { job: test, cuda: 13.3, host: gcc13, args: -std 20, machine: gpu-l4-latest-1 }
      - { job: test, cuda: 13.3, host: gcc13, args: -std 20, machine: gpu-h100-latest-1 }
  c-parallel-lite:
    if: { flags: [headers, c2h], not-flags: *c-parallel }
    <<: *c-parallel-job
    matrix: &c-lite
      - { job: test, cuda: 13.3, host: gcc13, args: -std 20, machine: gpu-l4-latest-1 }

  c-parallel-v2: &c-parallel-v2-job
    if: { flags: &c-parallel-v2 [core, c-parallel-v2] }
    <<: *script
    env: { PROJECT: cccl_c_parallel_v2 }
    matrix: *c-lite
  c-parallel-v2-lite:
    if: { flags: [headers, c2h], not-flags: *c-parallel-v2 }
    <<: *c-parallel-v2-job
    matrix: *c-lite

  c-stf: &c-stf-job
    if: { flags: &c-stf [core, c-stf] }
    <<: *script
    env: { PROJECT: cccl_c_stf }
    matrix: *c-full
  c-stf-lite:
    if: { flags: [headers, cudax-api, c2h], not-flags: *c-stf }
    <<: *c-stf-job
    matrix: *c-lite

  python: &python-job
    if: { flags: &python [core, python-cccl, python-stf] }
    <<: *script
    env: { PROJECT: python }
    matrix:
      job: [test_cuda_compute, test_cuda_cccl_examples, test_cuda_stf]
      cuda: [12.9, 13.3]
      <<: &python-axes { host: [gcc13], args: [-py-version 3.14], machine: [gpu-l4-latest-1] }
  python-lite:
    if: { flags: [headers, cudax-api, c-parallel-api, c-stf, c2h], not-flags: *python }
    <<: *python-job
    matrix: { job: [test_cuda_compute, test_cuda_stf], cuda: [13.3], <<: *python-axes }

  python-v2: &python-v2-job
    if: { flags: &python-v2 [core, python-cccl] }
    <<: *script
    env: { PROJECT: python_v2 }
    matrix: { job: [test_cuda_compute, test_cuda_cccl_examples], cuda: [13.3], <<: *python-axes }
  python-v2-lite:
    if: { flags: [headers, c-parallel-v2, c2h], not-flags: *python-v2 }
    <<: *python-v2-job
    matrix: { job: [test_cuda_compute], cuda: [13.3], <<: *python-axes }

  python-tsan: &python-tsan-job
    if: { flags: &python-tsan [core, python-cccl, tsan-options] }
    <<: *script
    env: { PROJECT: python_tsan }
    matrix: &tsan
      <<: *python-axes
      job: [test_cuda_compute_minimal]
      cuda: [13.3]
      args: [-py-version 3.14t]
  python-tsan-lite:
    if: { flags: [headers, c-parallel-api], not-flags: *python-tsan }
    <<: *python-tsan-job
    matrix: *tsan

  packaging: &packaging-job
    if: { flags: &packaging [core, packaging] }
    <<: *script
    env: { PROJECT: packaging }
    checkout: ['**', '!docs', '!.github', '!c', '!python']
    matrix: &tools-full
      - { job: test, cuda: 12.0, host: gcc10, args: -std 17, machine: gpu-t4-latest-1 }
      - { job: test, cuda: 12.9, host: llvm14, args: -std 17, machine: gpu-t4-latest-1 }
      - { job: test, cuda: 13.3, host: gcc15, args: -std 17, machine: gpu-t4-latest-1 }
  packaging-lite:
    if: { flags: [libcudacxx, cub, thrust, cudax, c2h, nvbench-helper], not-flags: *packaging }
    <<: *packaging-job
    matrix: &tools-lite
      - { job: test, cuda: 13.3, host: gcc15, args: -std 17, machine: gpu-t4-latest-1 }

  nvbench-helper: &nvbench-helper-job
    if: { flags: &nvbench-helper [core, nvbench-helper] }
    <<: *script
    env: { PROJECT: nvbench_helper }
    matrix: *tools-full
  nvbench-helper-lite:
    if: { flags: [headers], not-flags: *nvbench-helper }
    <<: *nvbench-helper-job
    matrix: *tools-lite

  stdpar: &stdpar-job
    if: { flags: &stdpar [core, stdpar] }
    <<: *script
    env: { PROJECT: stdpar }
    matrix: &nvhpc [{ job: build, cuda: 13.2, host: nvhpc26.5, args: -std 20, machine: cpu16 }]
  stdpar-lite:
    if: { flags: [headers], not-flags: *stdpar }
    <<: *stdpar-job
    matrix: *nvhpc

  nvrtcc:
    if: { flags: [core, nvrtcc] }
    runner: linux
    matrix: { machine: [cpu16] }
    run: .devcontainer/launch.sh --docker -- sh -c 'cmake -S nvrtcc -B build && cmake --build build'

  tidy: &tidy-job
    if:
      flags: &tidy
        [core, tidy-options, libcudacxx, cub, thrust, cudax, c-parallel, c-parallel-v2, c-stf,
         stdpar, c2h, nvrtcc]
    <<: *script
    env: { PROJECT: tidy }
    checkout: ['**', '!docs', '!*.md', '!.github', '!python']
    matrix: &clang
      - { job: build, cuda: 12.9, host: llvm21, args: -cuda clang++ -arch 75, machine: cpu16 }
  tidy-lite:
    if: { flags: [nvbench-helper], not-flags: *tidy }
    <<: *tidy-job
    matrix: *clang
