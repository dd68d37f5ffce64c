#!/usr/bin/env bash
# Downloads one release for this runner, checks it, and puts it on the PATH of later steps.
set -euo pipefail

fail() {
  echo "::error title=donegate was not installed::$1"
  exit 1
}

version=${GATE_VERSION:-$(sed -n 's/^version = "\(.*\)".*/\1/p' "$GITHUB_ACTION_PATH/Cargo.toml")}
version=${version#v}
[[ $version =~ ^[0-9]+\.[0-9]+\.[0-9]+[-+.0-9A-Za-z]*$ ]] || fail "The input 'version' must be one release, such as 1.2.3."
[ -n "$GATE_RELEASES$GATE_REPOSITORY" ] || fail "A copied action has no releases of its own. Set the input 'releases'."
releases=${GATE_RELEASES:-https://github.com/$GATE_REPOSITORY/releases/download}

machine=$(uname -sm)
case $machine in
  "Linux x86_64") target=x86_64-unknown-linux-gnu ;;
  "Linux aarch64") target=aarch64-unknown-linux-gnu ;;
  "Darwin x86_64") target=x86_64-apple-darwin ;;
  "Darwin arm64") target=aarch64-apple-darwin ;;
  MINGW*" x86_64" | MSYS*" x86_64") target=x86_64-pc-windows-msvc ;;
  *) fail "There is no release for $machine. Use another runner." ;;
esac
name=donegate-$version-$target
archive=$name.tar.gz

folder=$RUNNER_TEMP/donegate-release
mkdir -p "$folder"
cd "$folder"
download() {
  curl --fail --silent --show-error --location --retry 3 --max-time 300 --output "$1" --url "${releases%/}/v$version/$1" ||
    fail "Cannot download $1. Use the action at a released tag, or correct the inputs 'version' and 'releases'."
}
download "$archive"
expected=$GATE_SHA256
if [ -z "$expected" ]; then
  download SHA256SUMS
  expected=$(tr -d '\r*' < SHA256SUMS | awk -v name="$archive" '$2 == name { print $1 }')
fi
if [[ $target == *-darwin ]]; then actual=$(shasum -a 256 < "$archive"); else actual=$(sha256sum < "$archive"); fi
actual=${actual%% *}
[ "$actual" = "$(tr A-F a-f <<< "$expected" | tr -d '[:space:]')" ] ||
  fail "$archive has the checksum $actual, which is not the expected one. Check the input 'sha256' and the release."

tar -xzf "$archive"
"$name/donegate" --version || fail "$archive does not run here. On Linux it needs glibc 2.28 or later: use another image."
echo "$folder/$name" >> "$GITHUB_PATH"
