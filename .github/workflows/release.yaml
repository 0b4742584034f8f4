name: release
on:
  push: {tags: ["v*"]}
permissions:
  contents: read
env:
  REGISTRY: ghcr.io
  HOLDFAST_COMMIT: ${{ github.sha }}
  HOLDFAST_SOURCE: ${{ github.server_url }}/${{ github.repository }}
defaults:
  run: {shell: bash}
jobs:
  test:
    uses: ./.github/workflows/test.yaml

  # An AOT cache can be made only on its own architecture.
  build:
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    # The image carries the build machine's C library, so this is the one that the tests run on.
    container: debian:12
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - run: scripts/release build "$GITHUB_REF_NAME" "$REGISTRY/${GITHUB_REPOSITORY,,}"
      - uses: actions/upload-artifact@v6
        with:
          name: release-${{ matrix.runner }}
          path: target/release
          if-no-files-found: error

  publish:
    needs: [test, build]
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    permissions:
      contents: write
      packages: write
      id-token: write
      attestations: write
    steps:
      - uses: actions/checkout@v5
        with: {persist-credentials: false}
      - uses: actions/download-artifact@v7
        with: {pattern: release-*, merge-multiple: true, path: target/release}
      - run: docker login "$REGISTRY" --username "$GITHUB_ACTOR" --password-stdin <<<"$TOKEN"
        env:
          TOKEN: ${{ github.token }}
      - id: publish
        run: |
          name=$REGISTRY/${GITHUB_REPOSITORY,,}
          scripts/release publish "$name"
          printf 'name=%s\ndigest=%s\n' "$name" "$(cut -d@ -f2 target/release/assets/image.txt)" >>"$GITHUB_OUTPUT"
      - uses: actions/attest-build-provenance@v3
        with:
          subject-name: ${{ steps.publish.outputs.name }}
          subject-digest: ${{ steps.publish.outputs.digest }}
          push-to-registry: true
      - uses: actions/attest-build-provenance@v3
        with: {subject-checksums: target/release/assets/SHA256SUMS}
      - run: gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes target/release/assets/*
        env:
          GH_TOKEN: ${{ github.token }}
