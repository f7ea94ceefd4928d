name: Install Proofgate
description: Downloads a pinned build of proofgate, verifies its SHA-256 and puts it on the PATH.

inputs:
  version:
    description: The release, such as 0.1.0
    required: true
  sha256:
    description: The build's SHA-256; for several platforms, their lines of the release's SHA256SUMS
    required: true
  releases:
    description: The address above vVERSION/proofgate-TARGET; by default this action's own releases
    default: ''

runs:
  using: composite
  steps:
    - name: Download and verify proofgate
      shell: bash
      env:
        VERSION: ${{ inputs.version }}
        SHA256: ${{ inputs.sha256 }}
        RELEASES: ${{ inputs.releases }}
        ACTION_REPOSITORY: ${{ github.action_repository }}
      run: | # zizmor: ignore[github-env] the folder holds only the file that was just verified
        fail() { echo "::error title=Install Proofgate::$1"; exit 1; }
        suffix=
        case "$RUNNER_OS-$RUNNER_ARCH" in
          Linux-X64) target=x86_64-unknown-linux-musl ;;
          Linux-ARM64) target=aarch64-unknown-linux-musl ;;
          macOS-X64) target=x86_64-apple-darwin ;;
          macOS-ARM64) target=aarch64-apple-darwin ;;
          Windows-X64) target=x86_64-pc-windows-msvc suffix=.exe ;;
          *) fail "There is no build for $RUNNER_OS on $RUNNER_ARCH." ;;
        esac
        file="proofgate-$target$suffix"
        pinned=$(printf '%s\n' "$SHA256" | tr -d '\r' |
          awk -v f="$file" 'NF == 1 || $2 == f || $2 == "*" f { print tolower($1) }')
        [[ $pinned =~ ^[0-9a-f]{64}$ ]] || fail "The input sha256 must hold one checksum for $file."
        [[ $VERSION =~ ^v?[0-9][0-9A-Za-z.+-]*$ ]] || fail "The input version must be like 0.1.0."
        [[ -n $RELEASES$ACTION_REPOSITORY ]] || fail "A local copy of this action needs the input releases."
        releases="${RELEASES:-$GITHUB_SERVER_URL/$ACTION_REPOSITORY/releases/download}"
        url="${releases%/}/v${VERSION#v}/$file"

        bin=$(mktemp -d "$RUNNER_TEMP/proofgate.XXXXXX")
        curl --fail --silent --show-error --location --retry 3 --output "$bin/download" "$url" ||
          fail "Could not download $file of version $VERSION."
        found=$(sha256sum < "$bin/download" 2>/dev/null || shasum -a 256 < "$bin/download")
        [[ ${found%% *} == "$pinned" ]] || fail "$file has the SHA-256 ${found%% *}, not the pinned $pinned."
        chmod +x "$bin/download"
        mv "$bin/download" "$bin/proofgate$suffix"
        echo "$bin" >> "$GITHUB_PATH"
