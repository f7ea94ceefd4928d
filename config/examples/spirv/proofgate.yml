# ROCm's SPIR-V translator: one run of workflows/spirv.yml builds LLVM once and feeds four checks.
version: 1

on:
  pull_request: { branches: [amd-staging] }

runners:
  # The workflow names its own runners. This only limits how many builds there are at once.
  scale: { max-parallel: 4 }

checks:
  build:
    name: Build
    <<: &common
      runner: scale
      forks: approve # the workflow has no secrets
      timeout: 3h
    workflow:
      <<: &run
        file: spirv.yml
        inputs:
          id: ${{ id }}
          head: ${{ head.sha }}
          base: ${{ base.sha }}
      job: build

  # Upstream breaks a test now and then, so only the failures that the change brings decide.
  translator:
    name: Translator lit
    <<: *common
    workflow: { <<: *run, job: translator }
    tests:
      base-reports: [translator-reports/base.json]
      head-reports: [translator-reports/head.json]

  codegen:
    name: SPIR-V codegen
    <<: *common
    workflow: { <<: *run, job: codegen }

  comgr:
    name: Comgr
    <<: *common
    workflow: { <<: *run, job: comgr }
