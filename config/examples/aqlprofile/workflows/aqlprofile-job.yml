# The job workflow without its steps for Windows. It adds the registry's password, the name of the
# CDash site and each system's packages. Keep `forks: never` with it.
name: aqlprofile job
run-name: Proofgate ${{ fromJSON(inputs.job).check }} ${{ inputs.id }}

env:
  # A runner with no `proofgate` on its PATH downloads the build that the server offers. To pin
  # one instead, set these. The file is $PROOFGATE_RELEASES/v$PROOFGATE_VERSION/proofgate-TARGET.
  PROOFGATE_RELEASES: ''
  PROOFGATE_VERSION: ''
  # A line of `sha256sum` output for each file that your runners need.
  PROOFGATE_SHA256: ''

on:
  workflow_dispatch:
    inputs:
      id:
        description: What the server knows this run by
        required: true
        type: string
      runs-on:
        description: 'JSON: an array of labels, or {group, labels}'
        required: true
        type: string
      container:
        description: 'JSON: {image, options}; empty to run on the host'
        required: false
        default: ''
        type: string
      job:
        description: 'JSON: the commits, the scripts and their settings'
        required: true
        type: string

permissions:
  contents: read
  actions: read # to download the outputs of other jobs

cache-mode: read

jobs:
  exec:
    name: ${{ fromJSON(inputs.job).check }}
    runs-on: ${{ fromJSON(inputs.runs-on) }}
    # The policy on the target branch names the image.
    container:
      image: ${{ fromJSON(inputs.container).image }} # zizmor: ignore[unpinned-images]
      options: ${{ fromJSON(inputs.container).options }}
      credentials:
        username: ${{ vars.REGISTRY_USER }}
        password: ${{ secrets.REGISTRY_PASSWORD }}
    timeout-minutes: ${{ fromJSON(inputs.job).runner_timeout_minutes }}
    env:
      # Below RUNNER_TEMP. It is this attempt's own, as a runner cannot delete what root has left.
      PROOFGATE_FOLDER: proofgate-run-${{ github.run_id }}-${{ github.run_attempt }}
      CDASH_SITE: ${{ fromJSON(inputs.runs-on)[0] }}
      GIT_DISCOVERY_ACROSS_FILESYSTEM: '1'
    steps:
      - name: Find or download proofgate
        if: runner.os != 'Windows'
        shell: sh
        env:
          OFFERED_URL: ${{ fromJSON(inputs.job).builds[format('{0}-{1}', runner.os, runner.arch)].url }}
          OFFERED_SHA256: ${{ fromJSON(inputs.job).builds[format('{0}-{1}', runner.os, runner.arch)].sha256 }}
        run: | # zizmor: ignore[github-env] the folder holds only the file that was just verified
          folder="$RUNNER_TEMP/$PROOFGATE_FOLDER"
          mkdir -p "$folder/bin" "$folder/out"
          # The check shows setup.log.
          fail() {
            printf '%s\n' "$@" > "$folder/out/setup.log"
            printf '::error::%s\n' "$1"
            shift
            printf '%s\n' "$@"
            exit 1
          }
          has() { command -v "$1" > /dev/null; }
          case "$RUNNER_OS-$RUNNER_ARCH" in
            Linux-X64) file=proofgate-x86_64-unknown-linux-musl ;;
            Linux-ARM64) file=proofgate-aarch64-unknown-linux-musl ;;
            macOS-X64) file=proofgate-x86_64-apple-darwin ;;
            macOS-ARM64) file=proofgate-aarch64-apple-darwin ;;
            *) file="proofgate-$RUNNER_OS-$RUNNER_ARCH" ;;
          esac

          if has proofgate; then
            said=$(proofgate --version 2>&1) || fail "$(command -v proofgate) does not run here." "$said"
            echo "$said"
            exit 0
          elif [ -n "$PROOFGATE_RELEASES" ]; then
            url="$PROOFGATE_RELEASES/v$PROOFGATE_VERSION/$file"
            wanted=$(printf '%s\n' "$PROOFGATE_SHA256" | awk -v f="$file" '$2 == f || $2 == "*" f { print $1 }')
            [ -n "$wanted" ] || fail "PROOFGATE_SHA256, at the top of the job workflow, has no line for $file."
          else
            url=$OFFERED_URL
            wanted=$OFFERED_SHA256
            [ -n "$url" ] || fail "proofgate is not on the PATH, and the server offers no build for $RUNNER_OS-$RUNNER_ARCH." \
              "The server needs its public_url, and $file in its builds_dir."
          fi

          binary="$folder/bin/proofgate"
          if has curl; then
            download() { curl --fail --silent --show-error --location --connect-timeout 30 --speed-time 60 --output "$binary" --url "$url"; }
          elif has wget; then
            download() { wget -T 60 -t 1 -O "$binary" -- "$url"; }
          else
            fail "There is neither curl nor wget to download proofgate with." "Add one of them, or proofgate, to the image."
          fi
          for pause in 0 5 15 45 none; do
            [ "$pause" != none ] || fail "Could not download $url." "$said" \
              "The runner must reach that address and trust its certificate, or have proofgate on its PATH."
            [ "$pause" = 0 ] || sleep "$pause"
            if said=$(download 2>&1); then break; fi
          done
          found=$(sha256sum < "$binary" 2> /dev/null || shasum -a 256 < "$binary") ||
            fail "There is neither sha256sum nor shasum to verify proofgate with."
          [ "${found%% *}" = "$wanted" ] || fail "$url has the SHA-256 ${found%% *}, not $wanted."
          chmod +x "$binary"
          said=$("$binary" --version 2>&1) || fail "The downloaded proofgate does not run here." "$said" \
            "Give the server a static build, as $file in its builds_dir."
          echo "$said"
          echo "$folder/bin" >> "$GITHUB_PATH"

      - name: Set up Ubuntu
        if: startsWith(fromJSON(inputs.job).matrix.os, 'ubuntu')
        timeout-minutes: 10
        shell: bash
        env: { DEBIAN_FRONTEND: noninteractive }
        run: |
          ln -sf /usr/bin/git /usr/local/bin/git
          apt-get update
          apt-get install -y build-essential cmake g++-{11,12} lib{gtest,gmock}-dev python3-pip
          for version in 11 12; do # the newer one wins
            update-alternatives --install /usr/bin/gcc gcc "/usr/bin/gcc-$version" $((10 * (version - 10))) \
              --slave /usr/bin/g++ g++ "/usr/bin/g++-$version" --slave /usr/bin/gcov gcov "/usr/bin/gcov-$version"
          done

      - name: Set up RHEL or SLES
        if: ${{ !startsWith(fromJSON(inputs.job).matrix.os, 'ubuntu') }}
        timeout-minutes: 10
        shell: bash
        run: |
          export PATH=/opt/rh/gcc-toolset-11/root/usr/bin:$PATH
          python3 -m venv /opt/venv
          /opt/venv/bin/python -m pip install --upgrade pip
          /opt/venv/bin/python -m pip install cmake

      - name: Run the job
        if: runner.os != 'Windows'
        shell: sh
        env:
          PROOFGATE_JOB: ${{ inputs.job }}
          PROOFGATE_OUTPUTS: ${{ runner.temp }}/${{ env.PROOFGATE_FOLDER }}/outputs
          GITHUB_TOKEN: ${{ github.token }}
        # In the shell's place, it gets the signal of a cancelled run.
        run: |
          echo $$ > "$RUNNER_TEMP/$PROOFGATE_FOLDER/pid"
          exec proofgate exec --out "$RUNNER_TEMP/$PROOFGATE_FOLDER/out"

      # No signal reaches into a container, so a cancelled job is still running there.
      - name: Stop the job
        if: always() && runner.os == 'Linux'
        shell: sh
        run: |
          pid=$(cat "$RUNNER_TEMP/$PROOFGATE_FOLDER/pid" 2> /dev/null) || exit 0
          is_running() { grep -qs '(proofgate) [^Z]' "/proc/$pid/stat"; }
          if is_running; then kill "$pid" || true; fi
          waited=0
          while is_running && [ "$waited" -lt 60 ]; do
            sleep 1
            waited=$((waited + 1))
          done

      - name: Upload the outputs
        if: fromJSON(inputs.job).scripts.outputs
        uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: proofgate-outputs-${{ inputs.id }}-${{ github.run_attempt }}
          path: ${{ runner.temp }}/${{ env.PROOFGATE_FOLDER }}/outputs/outputs.tar.gz
          if-no-files-found: ignore
          compression-level: 0
          retention-days: 3

      - name: Upload the result
        if: always()
        uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: proofgate-${{ inputs.id }}-${{ github.run_attempt }}
          path: ${{ runner.temp }}/${{ env.PROOFGATE_FOLDER }}/out
          include-hidden-files: true
          retention-days: 14

      # Only here are we the user who made the files. Those of jobs that were killed go too.
      - name: Clean up
        if: always() && runner.os == 'Linux'
        shell: sh
        run: rm -rf "${RUNNER_TEMP:?}"/proofgate-run-* "${RUNNER_TEMP:?}"/proofgate-work* || true
