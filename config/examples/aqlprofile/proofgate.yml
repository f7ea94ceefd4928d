# aqlprofile: one project in a monorepo, tested on GPUs in a container for each system.
version: 1

runners:
  gpu: { labels: ['linux-${{ matrix.gpu }}-gpu-rocm'], max-parallel: 4 }

checks:
  core:
    name: Core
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
      - .github/workflows/aqlprofile-job.yml
    forks: never # the containers are privileged, and their registry takes a password
    runner: gpu
    matrix:
      gpu: [gfx94X]
      os: [ubuntu-22.04, rhel-8.8, rhel-9.5, sles-15.6]
    container:
      image: docker.io/rocm/rocprofiler-private:${{ matrix.os }}-${{ matrix.gpu }}-latest
      options: --privileged
    job-workflow: aqlprofile-job.yml
    env: { CMAKE_PREFIX_PATH: /opt/rocm, CMAKE_BUILD_TYPE: RelWithDebInfo }
    timeout: 1h
    build: |
      cmake -S projects/aqlprofile -B build -DAQLPROFILE_BUILD_TESTS=ON
      cmake --build build --parallel 16
    run: LD_LIBRARY_PATH=$PWD/build:/opt/rocm/lib ctest --test-dir build --output-junit ctest.xml
    tests: { reports: [build/ctest.xml], retries: 1 }
