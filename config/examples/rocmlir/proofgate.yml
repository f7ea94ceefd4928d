# rocMLIR: three required checks beside a vendored LLVM. There is no gate job, and a change that
# touches only the vendored tree takes no runner.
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
      - .github/proofgate.yml
      - .github/scripts/generate-headers.sh
      - CMakeLists.txt
      - pip_requirements.txt
      - .clang-format
      - .clang-tidy
    runner: hosted
    forks: run
    container: { image: 'rocm/mlir:rocm7.2-latest', options: --user root }
    job-workflow: cpp-job.yml # restores the build folder
    build: bash .github/scripts/generate-headers.sh
    run: |
      if [ -z "$PROOFGATE_BASE_SHA" ]; then
        echo "This run has no base, and so no changed lines to format or tidy."
        exit 0
      fi
      # The project's script takes a diff that failed for an empty one.
      git cat-file -e "$PROOFGATE_BASE_SHA^{commit}"

      formatter=$PWD/external/llvm-project/clang/tools/clang-format
      chmod +x "$formatter/git-clang-format"
      export PATH=$formatter:/opt/rocm/llvm/bin:$PATH
      scripts=mlir/utils/jenkins/static-checks
      python3 -m pip install --upgrade pip
      python3 -m pip install -r $scripts/requirements.txt
      if [ "$PROOFGATE_FLAG_VENDORED" = true ]; then set -- --ignore-external; fi
      python3 $scripts/premerge-checks.py --base-commit="$PROOFGATE_BASE_SHA" "$@"

  # A job that runs a pull request's code may not write a cache, so this one does.
  cpp-cache:
    name: C/C++ build cache
    on: { push: { branches: *branches } }
    paths: *owned
    required: false
    workflow:
      file: cpp-cache.yml
      inputs:
        id: ${{ id }}
        head: ${{ head.sha }}

  python-lint:
    name: Python format and lint checks
    <<: &python
      paths: *owned
      runner: hosted
      forks: run
      container: { image: 'python:3.10', options: --user root }
      build: |
        python -m pip install --upgrade pip
        python -m pip install -r pip_requirements.txt
    run: |
      files=()
      while IFS= read -r -d '' path; do
        if [[ $path == mlir/*.py && -f $path ]]; then files+=("$path"); fi
      done < "$PROOFGATE_CHANGED_FILES"
      echo "Changed Python files under mlir/: ${files[*]:-none}"
      [ ${#files[@]} -gt 0 ] || exit 0

      status=0
      flake8 --ignore=E123,E124,E126,E131,E251,E501,W503,W504,W605 "${files[@]}" || status=1
      yapf --diff "${files[@]}" || { status=1; echo "'yapf -i FILE' formats a file."; }
      exit $status

  python-tests:
    name: Python performance script tests
    <<: *python
    checkout: [mlir/utils, pip_requirements.txt]
    reuse: true # so a change to the C++ alone does not run them again
    run: |
      cd mlir/utils/performance
      PYTHONPATH=$PWD python -m pytest -v tests --junitxml=pytest.xml
    tests: { reports: [mlir/utils/performance/pytest.xml], baseline: never }
