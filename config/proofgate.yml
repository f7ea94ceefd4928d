# Proofgate's policy. A pull request is judged by the copy on its target branch.
# `proofgate validate` checks this file, and `proofgate run --base main --head HEAD` tries it.
version: 1

on:
  pull_request: # covers the merge queue too

runners:
  hosted: { labels: [ubuntu-latest] }
  # gpu: { labels: [self-hosted, gpu], max-parallel: 2 }

checks:
  # The exit status decides. Replace the script with your own.
  build:
    # paths: ['src/**', '!**.md']
    # checkout: [src, CMakeLists.txt] # the job gets only these files
    # reuse: true # a pass stands for later commits with the same files; scripts get no diff
    runner: hosted
    run: git ls-files | wc -l

  # Only the failures that a change brings decide.
  # tests:
  #   needs: [build]
  #   runner: hosted
  #   build: cmake -B build && cmake --build build
  #   run: ctest --test-dir build --output-junit results.xml
  #   tests: { reports: [build/results.xml] }

  # `/bench` in a comment measures the change against its base.
  # speed:
  #   on: [command]
  #   required: false
  #   runner: gpu
  #   build: cmake -B build && cmake --build build
  #   run: build/bench --benchmark_out=bench.json
  #   benchmark: { reports: [bench.json], threshold: 2% }
