# aqlprofile: one project in a monorepo, tested on GPUs in a container for each system.
version: 1

runners:
  gfx94x:
    from:
      repo: ROCm/therock-ci-config
      path: runner-config-v2.json
      pointer: /gpu_runner_labels/gfx94x/linux/test-runs-on
    labels: [linux-gfx942-1gpu-ccs-csp-ossci-rocm] # if that file gives none

checks:
  core:
    name: Core • ${{ matrix.gpu }} • ${{ matrix.os }}
    on:
      pull_request:
      push: { branches: [develop] }
      schedule: [{ cron: '0 7 * * *' }]
      manual:
    paths:
      - 'projects/aqlprofile/**'
      - '!projects/aqlprofile/*.md'
      - '!projects/aqlprofile/CODEOWNERS'
      - '!projects/aqlprofile/source/docs/**'
      - .github/proofgate.yml
      - .github/workflows/aqlprofile-job.yml
    forks: never # the containers are privileged, and their registry takes a password
    checkout: ['*', projects/aqlprofile] # no `reuse`, as each run goes to CDash under its pull request
    runner: gfx94x
    matrix:
      gpu: [mi325]
      family: [gfx94X]
      os: [ubuntu-22.04, rhel-8.8, rhel-9.5, sles-15.6]
    container:
      image: docker.io/rocm/rocprofiler-private:${{ matrix.os }}-${{ matrix.family }}-latest
      options: --privileged --cap-add=SYS_PTRACE --security-opt seccomp=unconfined
    job-workflow: aqlprofile-job.yml
    env:
      ROCM_PATH: /opt/rocm
      GPU_RUNNER: ${{ matrix.gpu }}
    timeout: 30m
    # The project's dashboard script configures with its GPU_TARGETS, builds the library and the
    # kernels, tests, and submits each part to CDash.
    run: |
      export PATH=$HOME/.local/bin:$ROCM_PATH/bin:$PATH
      export LD_LIBRARY_PATH=$PWD/build:$ROCM_PATH/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
      echo "ROCm $(cat "$ROCM_PATH/.info/version") in $PWD, PATH=$PATH, LD_LIBRARY_PATH=$LD_LIBRARY_PATH"
      for tool in cmake ctest g++ gcc gcov git python3; do
        echo "$tool is $(realpath "$(command -v $tool)"): $($tool --version 2>&1 | head -1)"
      done

      case $PROOFGATE_EVENT in
        push | schedule) ref=develop ;;
        pull_request | command) ref=$PROOFGATE_PR/merge ;;
        *) ref=$PROOFGATE_HEAD_SHA ;;
      esac
      ctest -S "$PWD/projects/aqlprofile/dashboard.cmake" --verbose --output-on-failure \
        -DCTEST_SOURCE_DIRECTORY="$PWD" -DCTEST_BINARY_DIRECTORY="$PWD/build" \
        -DCTEST_SITE="${CDASH_SITE:-$HOSTNAME}" \
        -DCTEST_BUILD_NAME="PR_${ref}_$GITHUB_REPOSITORY-$PROOFGATE_MATRIX_OS-$GPU_RUNNER-core" \
        -DAQLPROFILE_BUILD_TESTS=ON -DAQLPROFILE_BUILD_NUM_JOBS=16
    # Every failure blocks. A run of the base would go to CDash under the pull request's name.
    tests: { reports: ['build/Testing/*/Test.xml'], baseline: never }
