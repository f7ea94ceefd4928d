# rocMLIR: three required checks beside a vendored LLVM. There is no gate job, and a change that
# touches only the vendored tree takes no runner. The checks use the job workflow as it is shipped.
version: 1

on:
  pull_request: { branches: &branches [develop, 'release/**'] }
  push: { branches: *branches }
  manual:

runners:
  hosted: { labels: [ubuntu-latest] }

flags:
  vendored: ['external/llvm-project/**']

checks:
  cpp:
    name: C/C++ premerge checks
    paths: &owned
      - 'mlir/**'
      - 'external/**'
      - '!external/llvm-project/**'
      - 'cmake/**'
      - '.github/workflows/**'
      - CMakeLists.txt
      - pip_requirements.txt
      - .clang-format
      - .clang-tidy
    runner: hosted
    forks: run
    container: { image: 'rocm/mlir:rocm7.2-latest', options: --user root }
    env: { CC: /opt/rocm/llvm/bin/clang, CXX: /opt/rocm/llvm/bin/clang++ }
    timeout: 3h
    # clang-tidy needs the compilation database and the headers that TableGen writes.
    build: |
      cmake -B build -G Ninja -DCMAKE_EXPORT_COMPILE_COMMANDS=ON \
        -DCMAKE_DISABLE_PRECOMPILE_HEADERS=ON -DMLIR_ENABLE_ROCM_RUNNER=1 -DROCM_TEST_CHIPSET=gfx90a
      ninja -C build -t targets all | cut -d: -f1 | grep -E '^(MHAL|MLIR(MHAL|Rock|MIGraphX)|RocMLIR)\w*IncGen$' |
        xargs ninja -C build mlir-headers
      cp build/compile_commands.json .
    run: |
      [ "$PROOFGATE_PR" ] || exit 0
      git fetch --depth=1 origin "$PROOFGATE_BASE_SHA"
      PATH=/opt/rocm/llvm/bin:$PWD/external/llvm-project/clang/tools/clang-format:$PATH
      scripts=mlir/utils/jenkins/static-checks
      python3 -m pip install -r $scripts/requirements.txt
      if [ "$PROOFGATE_FLAG_VENDORED" = true ]; then set -- --ignore-external; fi
      python3 $scripts/premerge-checks.py --base-commit="$PROOFGATE_BASE_SHA" "$@"

  python-lint:
    name: Python format and lint checks
    <<: &python
      paths: *owned
      runner: hosted
      forks: run
      container: python:3.10
      timeout: 30m
      build: pip install -r pip_requirements.txt
    run: |
      [ "$PROOFGATE_BASE_SHA" ] || exit 0
      git fetch --depth=1 origin "$PROOFGATE_BASE_SHA"
      git diff -z --name-only --diff-filter=d "$PROOFGATE_BASE_SHA" -- 'mlir/*.py' > changed
      xargs -0r -a changed flake8 --ignore=E123,E124,E126,E131,E251,E501,W503,W504,W605
      xargs -0r -a changed yapf --diff

  python-tests:
    name: Python performance script tests
    <<: *python
    run: PYTHONPATH=mlir/utils/performance pytest mlir/utils/performance/tests --junitxml=pytest.xml
    tests: { reports: [pytest.xml] }
