name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    # Its image comes with Docker, Chrome, helm and kubectl.
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    env:
      APPHOST_KIND_IMAGE: kindest/node:v1.37.0
      APPHOST_K3S_IMAGE: rancher/k3s:v1.34.1-k3s1
      APPHOST_TEST_BUSYBOX_IMAGE: busybox:1.37
      APPHOST_TEST_CONTAINERS: require
      # Tests pull nothing, and Ryuk would be pulled.
      TESTCONTAINERS_RYUK_DISABLED: "true"
    steps:
      - uses: actions/checkout@v5
        with:
          # The install test clones the repository.
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: "1.26"
          cache-dependency-path: |
            go.sum
            samples/go.sum
            environments/embedded/_controlplane/go.sum.txt
      - name: Pull the images that the tests use
        run: |
          for image in "$APPHOST_KIND_IMAGE" "$APPHOST_K3S_IMAGE" "$APPHOST_TEST_BUSYBOX_IMAGE"; do
            docker pull "$image"
          done
      - run: .ci/run
