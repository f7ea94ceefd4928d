# CCCL: a comment measures a pull request against its base, on the GPU that it names.
#
#   /bench kernels gpu=h100 filter='^cub\.bench\.reduce'
#   /bench filter='' python-filter='compute/reduce/.*' args='--timeout 30'
version: 1

runners:
  gpu: { labels: ['linux-amd64-gpu-${{ inputs.gpu }}-latest-1'], max-parallel: 2 }

checks:
  kernels:
    on: [command]
    required: false
    runner: gpu
    inputs:
      gpu: { default: rtxa6000, options: [rtxa6000, h100] }
      filter:
        description: Regular expressions for CUB targets, with spaces between them
        default: '^cub\.bench\.copy\.memcpy\.base$'
      python-filter:
        description: Regular expressions for Python benchmarks, with spaces between them
      args:
        description: More arguments for NVBench
        pattern: '[\w\s.,:=\[\]{}-]*'
    workflow:
      file: bench.yml
      inputs:
        id: ${{ id }}
        base: ${{ base.sha }}
        head: ${{ head.sha }}
        gpu: ${{ inputs.gpu }}
        cub: ${{ inputs.filter }}
        python: ${{ inputs.python-filter }}
        args: ${{ inputs.args }}
    benchmark:
      base-reports: ['**/base/*.json']
      head-reports: ['**/test/*.json']
      threshold: 2%
