# A tag vVERSION builds every package and drafts a release of them. Run by hand, it only builds.
name: release
on:
  push:
    tags: ["v*"]
  workflow_dispatch:
permissions:
  contents: read
defaults:
  run:
    shell: bash
jobs:
  build:
    strategy:
      matrix:
        include:
          # A binary needs the glibc that it was linked with, so Linux builds on an old one.
          - runner: ubuntu-24.04
            container: quay.io/pypa/manylinux_2_28_x86_64
          - runner: ubuntu-24.04-arm
            container: quay.io/pypa/manylinux_2_28_aarch64
          - runner: macos-15
          - runner: macos-15-intel
          # Otherwise users would need the Visual C++ runtime.
          - runner: windows-2025
            rustflags: -C target-feature=+crt-static
    runs-on: ${{ matrix.runner }}
    container: ${{ matrix.container }}
    env:
      RUSTFLAGS: ${{ matrix.rustflags }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: dtolnay/rust-toolchain@stable
      - if: matrix.container
        run: echo /opt/python/cp312-cp312/bin >> "$GITHUB_PATH"
      - run: cargo xtask dist --all-platforms
      - name: Keep one copy of what every platform makes
        if: matrix.runner != 'ubuntu-24.04'
        run: rm target/dist/donegate-[0-9]*.tgz
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.runner }}
          path: target/dist/donegate-*
          if-no-files-found: error

  draft:
    if: github.event_name == 'push'
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          merge-multiple: true
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
          TAG: ${{ github.ref_name }}
        run: |
          if [ ! -f "donegate-${TAG#v}.tgz" ]; then
            echo "::error::The tag is not the version in Cargo.toml, where the action would look for this release."
            exit 1
          fi
          sha256sum donegate-* > SHA256SUMS
          gh release create "$TAG" --draft --verify-tag --title "$TAG" --notes "See CHANGELOG.md." donegate-* SHA256SUMS
