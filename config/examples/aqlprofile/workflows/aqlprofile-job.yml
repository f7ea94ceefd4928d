# The job workflow, with a registry's password and a sparse checkout added.
# The images hold the compilers, CMake, GoogleTest and proofgate.
name: aqlprofile job
run-name: aqlprofile ${{ inputs.id }}

on:
  workflow_dispatch:
    inputs:
      id: { description: Proofgate's id for this run, required: true, type: string }
      runs-on: { description: The runner as JSON, required: true, type: string }
      container: { description: The container as JSON, type: string }
      job: { description: The job as JSON, required: true, type: string }

permissions:
  contents: read

cache-mode: read

jobs:
  exec:
    runs-on: ${{ fromJSON(inputs.runs-on) }}
    timeout-minutes: ${{ fromJSON(inputs.job).runner_timeout_minutes }}
    container:
      # The policy on the target branch names the image.
      image: ${{ fromJSON(inputs.container).image }} # zizmor: ignore[unpinned-images]
      options: ${{ fromJSON(inputs.container).options }}
      credentials:
        username: ${{ vars.REGISTRY_USER }}
        password: ${{ secrets.REGISTRY_PASSWORD }}
    env:
      PROOFGATE_FOLDER: proofgate-run-${{ github.run_id }}-${{ github.run_attempt }}
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          ref: ${{ fromJSON(inputs.job).head }}
          sparse-checkout: projects/aqlprofile
          persist-credentials: false
      - name: Run the job
        shell: sh
        env:
          PROOFGATE_JOB: ${{ inputs.job }}
          GITHUB_TOKEN: ${{ github.token }}
        run: exec proofgate exec --repo . --out "$RUNNER_TEMP/$PROOFGATE_FOLDER/out"
      - if: always()
        uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: proofgate-${{ inputs.id }}-${{ github.run_attempt }}
          path: ${{ runner.temp }}/${{ env.PROOFGATE_FOLDER }}/out
          include-hidden-files: true
      - name: Clean up
        if: always()
        shell: sh
        run: rm -rf "${RUNNER_TEMP:?}"/proofgate-run-* "${RUNNER_TEMP:?}"/proofgate-work* || true
