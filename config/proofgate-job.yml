# Runs one Proofgate job. Keep it at .github/workflows/proofgate-job.yml on the default branch.
#
# It runs the code of pull requests with the default branch's standing. So give it no secrets, no
# `id-token`, no `environment` and no way to write a cache, and pass inputs only through `env`.
name: Proofgate job
run-name: Proofgate ${{ fromJSON(inputs.job).check }} ${{ inputs.id }}

env:
  # The build to download on a runner that has no `proofgate` on its PATH. The file is
  # $PROOFGATE_RELEASES/v$PROOFGATE_VERSION/proofgate-TARGET, with .exe on Windows.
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

cache-mode: read

jobs:
  exec:
    name: ${{ fromJSON(inputs.job).check }}
    runs-on: ${{ fromJSON(inputs.runs-on) }}
    # The policy on the target branch names the image.
    container: ${{ fromJSON(inputs.container || '""') }} # zizmor: ignore[unpinned-images]
    timeout-minutes: ${{ fromJSON(inputs.job).runner_timeout_minutes }}
    steps:
      - name: Find or download proofgate
        if: runner.os != 'Windows'
        shell: sh
        run: | # zizmor: ignore[github-env] the folder holds only the file that was just verified
          if command -v proofgate; then exit 0; fi
          case "$RUNNER_OS-$RUNNER_ARCH" in
            Linux-X64) file=proofgate-x86_64-unknown-linux-musl ;;
            Linux-ARM64) file=proofgate-aarch64-unknown-linux-musl ;;
            macOS-X64) file=proofgate-x86_64-apple-darwin ;;
            macOS-ARM64) file=proofgate-aarch64-apple-darwin ;;
            *) file="proofgate-$RUNNER_OS-$RUNNER_ARCH" ;;
          esac
          pinned=$(printf '%s\n' "$PROOFGATE_SHA256" | awk -v f="$file" '$2 == f || $2 == "*" f { print $1 }')
          if [ -z "$PROOFGATE_RELEASES" ] || [ -z "$PROOFGATE_VERSION" ] || [ -z "$pinned" ]; then
            echo "::error::proofgate is not on this runner's PATH, and no download of $file is pinned. Install it, or set PROOFGATE_RELEASES, PROOFGATE_VERSION and PROOFGATE_SHA256 at the top of this workflow."
            exit 1
          fi
          bin="$RUNNER_TEMP/proofgate-bin"
          mkdir -p "$bin"
          curl --fail --silent --show-error --location --retry 3 --output "$bin/proofgate" \
            "$PROOFGATE_RELEASES/v$PROOFGATE_VERSION/$file"
          found=$(sha256sum "$bin/proofgate" 2>/dev/null || shasum -a 256 "$bin/proofgate")
          if [ "${found%% *}" != "$pinned" ]; then
            echo "::error::$file has the SHA-256 ${found%% *}, not the pinned $pinned."
            exit 1
          fi
          chmod +x "$bin/proofgate"
          echo "$bin" >> "$GITHUB_PATH"

      - name: Find or download proofgate (Windows)
        if: runner.os == 'Windows'
        shell: powershell
        run: | # zizmor: ignore[github-env] the folder holds only the file that was just verified
          if (Get-Command proofgate -ErrorAction SilentlyContinue) { exit 0 }
          $file = 'proofgate-x86_64-pc-windows-msvc.exe'
          $pinned = [regex]::Match("$env:PROOFGATE_SHA256", "([0-9a-f]{64}) +\*?$file").Groups[1].Value
          if (-not ($env:PROOFGATE_RELEASES -and $env:PROOFGATE_VERSION -and $pinned)) {
            Write-Output "::error::proofgate is not on this runner's PATH, and no download of $file is pinned. Install it, or set PROOFGATE_RELEASES, PROOFGATE_VERSION and PROOFGATE_SHA256 at the top of this workflow."
            exit 1
          }
          $bin = (New-Item -ItemType Directory -Force "$env:RUNNER_TEMP\proofgate-bin").FullName
          $ProgressPreference = 'SilentlyContinue'
          Invoke-WebRequest -UseBasicParsing -OutFile "$bin\proofgate.exe" `
            "$env:PROOFGATE_RELEASES/v$env:PROOFGATE_VERSION/$file"
          $found = (Get-FileHash -Algorithm SHA256 "$bin\proofgate.exe").Hash
          if ($found -ne $pinned) {
            Write-Output "::error::$file has the SHA-256 $found, not the pinned $pinned."
            exit 1
          }
          Out-File -InputObject $bin -FilePath $env:GITHUB_PATH -Encoding utf8 -Append

      # An extended copy adds its own steps here, and `--repo DIR` below if they make the checkout.

      - name: Run the job
        if: runner.os != 'Windows'
        shell: sh
        env:
          PROOFGATE_JOB: ${{ inputs.job }}
          GITHUB_TOKEN: ${{ github.token }}
        # In the shell's place, it gets the signal of a cancelled run.
        run: exec proofgate exec --out "$RUNNER_TEMP/proofgate-out"

      - name: Run the job (Windows)
        if: runner.os == 'Windows'
        shell: powershell
        env:
          PROOFGATE_JOB: ${{ inputs.job }}
          GITHUB_TOKEN: ${{ github.token }}
        run: proofgate exec --out "$env:RUNNER_TEMP\proofgate-out"

      - name: Upload the result
        if: always()
        uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: proofgate-${{ inputs.id }}-${{ github.run_attempt }}
          path: ${{ runner.temp }}/proofgate-out
          include-hidden-files: true
          retention-days: 14
