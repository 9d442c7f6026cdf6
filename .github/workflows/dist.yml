name: dist

on:
  push:
    tags: ['v*']

permissions:
  contents: read

jobs:
  archive:
    runs-on: ubuntu-latest
    container:
      # FFmpeg's source comes from Debian's mirror. The tag follows `rust-version` in Cargo.toml.
      image: rust:1.95-bookworm
      # The check makes an empty root, which takes namespaces and a mount of /proc.
      options: --privileged
    timeout-minutes: 90
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - name: Check that the tag is the crate's version
        run: |
          source scripts/lib/common.sh
          [[ $GITHUB_REF_NAME == "v$(crate_version)" ]] || fail "Cargo.toml has version $(crate_version)"
      - name: Build the archive, and run it in an empty root
        run: |
          # The checkout belongs to another user, and the archive names its commit.
          git config --global --add safe.directory "$GITHUB_WORKSPACE"
          scripts/check-install archive
      # This publishes no release: whoever does must also offer the source, as docs/install.md says.
      - uses: actions/upload-artifact@v4
        with:
          name: gpupad-${{ github.ref_name }}-x86_64-linux
          path: |
            target/dist/gpupad-*.tar.xz*
            target/dist/build/download/ffmpeg_*.orig.tar.xz
          if-no-files-found: error
          compression-level: 0
