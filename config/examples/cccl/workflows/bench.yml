# CCCL's own script builds and measures two commits in a devcontainer. Proofgate starts this for a
# pull request. From the Actions page or another workflow, it compares any two refs.
name: Benchmark
run-name: Benchmark on ${{ inputs.gpu }} ${{ inputs.id }}

on:
  workflow_dispatch:
    inputs: &inputs
      gpu: { description: The runner's GPU, default: rtxa6000, type: string }
      launch-args: { description: Arguments for launch.sh, default: --cuda 13.3 --host gcc14, type: string }
      arch: { description: The CUDA architectures, default: native, type: string }
      base: { description: The ref to compare with; origin/main if empty, type: string }
      test: { description: The ref to measure; the checkout if empty, type: string }
      filter: { description: Filters for CUB targets, type: string }
      python-filter: { description: Filters for Python benchmarks, type: string }
      args: { description: More arguments for NVBench, type: string }
      compare-args: { description: More arguments for nvbench_compare.py, type: string }
      raw-args: { description: All the arguments of bench.sh, type: string }
      id: { description: 'Set by Proofgate: its id for this run', type: string }
      head: { description: 'Set by Proofgate: the commit to check out', type: string }
      target: { description: 'Set by Proofgate: the base if none is named', type: string }
  workflow_call:
    inputs: *inputs

permissions: {}

cache-mode: read

defaults:
  run: { shell: bash }

jobs:
  compare:
    name: Compare on ${{ inputs.gpu }}, ${{ inputs.arch }}, ${{ inputs.launch-args }}
    runs-on: linux-amd64-gpu-${{ inputs.gpu }}-latest-1
    permissions:
      contents: read
      id-token: write # for sccache's bucket
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          ref: ${{ inputs.head }}
          fetch-depth: 0
          persist-credentials: false

      - uses: aws-actions/configure-aws-credentials@254c19bd240aabef8777f48595e9d2d7b972184b # v6
        with:
          aws-region: us-east-2
          role-to-assume: arn:aws:iam::279114543810:role/gha-oidc-NVIDIA
          role-duration-seconds: 43200

      # The devcontainer mounts this folder in its user's home.
      - name: Give sccache its bucket
        run: |
          mkdir -p .aws
          printf '%s\n' '[default]' bucket=rapids-sccache-devs "region=$AWS_REGION" > .aws/config
          install -m 600 <(echo '[default]') .aws/credentials
          for name in AWS_{ACCESS_KEY_ID,SECRET_ACCESS_KEY,SESSION_TOKEN}; do
            echo "${name,,}=${!name}" >> .aws/credentials
          done

      - name: Measure both commits
        env:
          GH_TOKEN: ${{ github.token }}
          GPU: ${{ inputs.gpu }}
          LAUNCH_ARGS: ${{ inputs.launch-args }}
          ARCH: ${{ inputs.arch }}
          BASE: ${{ inputs.base || inputs.target }}
          TEST: ${{ inputs.test || inputs.head }}
          FILTER: ${{ inputs.filter }}
          PYTHON_FILTER: ${{ inputs.python-filter }}
          ARGS: ${{ inputs.args }}
          COMPARE_ARGS: ${{ inputs.compare-args }}
          RAW_ARGS: ${{ inputs.raw-args }}
        run: |
          refuse() { echo "::error::$1"; exit 2; }
          # Fills `words`. Quotes group words, backslashes stay, and nothing is evaluated.
          split() {
            printf '%s' "${1//\\/$'\1'}" | xargs -r printf '%s\0' | tr '\1' '\134' > "$RUNNER_TEMP/words" ||
              refuse "A quote is not closed in: $1"
            mapfile -d '' words < "$RUNNER_TEMP/words"
          }

          if [ "$RAW_ARGS" ]; then
            split "$RAW_ARGS"
            bench=("${words[@]}")
            [ ${#bench[@]} -ge 2 ] || refuse "raw-args must start with two refs."
          else
            [ "$FILTER$PYTHON_FILTER" ] || refuse "Give a filter or a python-filter."
            bench=("${BASE:-origin/main}" "${TEST:-HEAD}" ${ARCH:+--arch "$ARCH"})
            split "$FILTER"
            for word in "${words[@]}"; do bench+=(--cub-filter "$word"); done
            split "$PYTHON_FILTER"
            for word in "${words[@]}"; do bench+=(--python-filter "$word"); done
            bench+=(${ARGS:+--nvbench-args "$ARGS"} ${COMPARE_ARGS:+--nvbench-compare-args "$COMPARE_ARGS"})
          fi

          # A file carries the arguments into the container unchanged. The packages are the compare tool's.
          tee "$RUNNER_TEMP/measure.sh" << END
          #!/usr/bin/env bash
          set -e
          ci/util/retry.sh 5 30 python3 -m pip install colorama jsondiff tabulate
          ci/bench/bench.sh ${bench[*]@Q}
          END
          chmod +x "$RUNNER_TEMP/measure.sh"

          [[ $LAUNCH_ARGS == *--gpus* ]] || LAUNCH_ARGS+=' --gpus all'
          split "$LAUNCH_ARGS"
          for name in AWS_{REGION,ACCESS_KEY_ID,SECRET_ACCESS_KEY,SESSION_TOKEN} GH_TOKEN LAUNCH_ARGS; do
            words+=(--env "$name=${!name}")
          done
          mkdir -p bench-artifacts
          .devcontainer/launch.sh -d "${words[@]}" --env AWS_ROLE_ARN= --env "SCCACHE_REGION=$AWS_REGION" \
            --env CCCL_BENCH_ARTIFACT_ROOT=bench-artifacts --env "CCCL_BENCH_GPU_NAME=$GPU" \
            --volume "$RUNNER_TEMP/measure.sh:/measure.sh" -- /measure.sh

      - name: Report the summaries
        if: always()
        run: |
          for file in bench-artifacts/*/summary.md; do
            if [ -f "$file" ]; then printf '## %s\n%s\n\n' "$file" "$(< "$file")"; else echo 'There is no summary.'; fi
          done >> "$GITHUB_STEP_SUMMARY"

      - if: always()
        uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: bench-${{ inputs.gpu }}
          path: bench-artifacts
          retention-days: 14
