name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  binaries:
    strategy:
      fail-fast: false
      matrix:
        # The Linux runner also cross-builds arm64. A fourth binary would pass the 20 MB limit.
        runner: [ubuntu-24.04, macos-15]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - uses: mamba-org/setup-micromamba@v2
      - run: npm ci --ignore-scripts
      - run: npm run build:release
      - run: npm test
      - uses: actions/upload-artifact@v4
        with:
          name: prebuilds-${{ matrix.runner }}
          path: prebuilds

  tarball:
    needs: binaries
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 24
      - uses: actions/download-artifact@v4
        with:
          pattern: prebuilds-*
          path: prebuilds
          merge-multiple: true
      - run: npm ci --ignore-scripts
      - run: npm run build:lib
      - run: npm pack --ignore-scripts
      - name: Check the size
        run: test "$(stat -c %s tensomics-*.tgz)" -lt 20000000
      - uses: actions/upload-artifact@v4
        with:
          name: tarball
          path: tensomics-*.tgz
