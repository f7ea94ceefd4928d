# CCCL: a comment measures a pull request against its base, on the GPU that it names.
#
#   /bench kernels gpu=h100 filter='^cub\.bench\.reduce'
#   /bench filter='' python-filter='compute/reduce/.*' args='--timeout 30'
#   /bench base=v3.0.0 test=origin/main arch=90 launch-args='--cuda 12.9 --host clang19'
version: 1

runners:
  gpu: { labels: ['linux-amd64-gpu-${{ inputs.gpu }}-latest-1'], max-parallel: 2 }

checks:
  kernels:
    on: [command]
    required: false
    forks: approve # an approved commit can use the compiler cache's credentials
    runner: gpu
    inputs:
      gpu: { default: rtxa6000, options: [t4, rtx2080, rtxa6000, l4, rtx4090, h100, rtxpro6000] }
      launch-args:
        description: Arguments for .devcontainer/launch.sh
        default: --cuda 13.3 --host gcc14
      arch: { description: The CUDA architectures to build for, default: native }
      base: { description: A ref to compare with instead of the target }
      test: { description: A ref to measure instead of the pull request }
      filter:
        description: Regular expressions for CUB targets, with spaces between them
        default: '^cub\.bench\.copy\.memcpy\.base$'
      python-filter:
        description: Regular expressions for Python benchmarks, with spaces between them
      args: { description: More arguments for NVBench }
      compare-args: { description: More arguments for nvbench_compare.py }
      raw-args: { description: 'All the arguments of ci/bench/bench.sh, instead of those from other inputs' }
    workflow:
      file: bench.yml
      # On a branch of its own, the run does not have the default branch's cloud identity.
      ref: proofgate-bench
      inputs:
        id: ${{ id }}
        head: ${{ head.sha }}
        target: ${{ base.sha }}
        gpu: ${{ inputs.gpu }}
        launch-args: ${{ inputs.launch-args }}
        arch: ${{ inputs.arch }}
        base: ${{ inputs.base }}
        test: ${{ inputs.test }}
        filter: ${{ inputs.filter }}
        python-filter: ${{ inputs.python-filter }}
        args: ${{ inputs.args }}
        compare-args: ${{ inputs.compare-args }}
        raw-args: ${{ inputs.raw-args }}
    benchmark:
      base-reports: ['**/base/*.json']
      head-reports: ['**/test/*.json']
      threshold: 2%
