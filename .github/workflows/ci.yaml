# Checks every change, and publishes a tag such as v1.2.3. CONTRIBUTING.md lists the settings that publishing needs.
name: CI

on:
  pull_request:
  push:
    branches: [main]
    tags: ["v*"]

permissions:
  contents: read

concurrency:
  group: ${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

env:
  HELM_VERSION: v4.2.0

jobs:
  lint:
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v6
        with: {persist-credentials: false}
      - uses: actions/setup-python@v6
        with: {python-version: "3.11"}
      - run: make lint

  unit:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        python: ["3.11", "3.15"]
    steps:
      - uses: actions/checkout@v6
        # One test installs from this clone's Git URL, which a shallow clone cannot serve.
        with: {persist-credentials: false, fetch-depth: 0}
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - run: make unit

  e2e:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
        with: {persist-credentials: false}
      - uses: actions/setup-python@v6
        with: {python-version: "3.11"}
      - uses: azure/setup-helm@v4
        with:
          version: ${{ env.HELM_VERSION }}
      - uses: helm/kind-action@v1
        # This kind runs Kubernetes 1.34, as the test cluster does.
        with: {install_only: true, version: v0.30.0, kubectl_version: v1.34.3}
      # The tests leave a cluster that was already running, so its logs can be had afterwards.
      - run: scripts/kind up
      - run: make e2e
      - if: failure()
        run: kind export logs --name kubedag "$RUNNER_TEMP/logs"
      - if: failure()
        uses: actions/upload-artifact@v7
        with:
          name: kind-logs
          path: ${{ runner.temp }}/logs

  dist:
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    env:
      REGISTRY: ${{ vars.REGISTRY }}
    steps:
      - uses: actions/checkout@v6
        with: {persist-credentials: false}
      - uses: actions/setup-python@v6
        with: {python-version: "3.11"}
      - name: Refuse a tag that is not the version, or has nowhere to go
        if: github.ref_type == 'tag'
        run: |
          scripts/dist notes "$GITHUB_REF_NAME"
          : "${REGISTRY:?set the repository variable REGISTRY, as HOST/OWNER}"
      - run: make dist
      - uses: actions/upload-artifact@v7
        with: {name: dist, path: dist, if-no-files-found: error}

  publish:
    if: github.ref_type == 'tag'
    needs: [lint, unit, e2e, dist]
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    permissions:
      contents: write
      packages: write
    env:
      REGISTRY: ${{ vars.REGISTRY }}
    steps:
      - uses: actions/checkout@v6
        with: {persist-credentials: false}
      - uses: azure/setup-helm@v4
        with:
          version: ${{ env.HELM_VERSION }}
      - uses: actions/download-artifact@v8
        with: {name: dist, path: dist}
      - name: Sign in to the registry
        env:
          USERNAME: ${{ vars.REGISTRY_USERNAME || github.actor }}
          # The job's own token goes to GitHub's registry and to no other.
          PASSWORD: ${{ secrets.REGISTRY_PASSWORD || (startsWith(vars.REGISTRY, 'ghcr.io/') && github.token) || '' }}
        run: |
          : "${PASSWORD:?set the repository secret REGISTRY_PASSWORD}"
          docker login "${REGISTRY%%/*}" --username "$USERNAME" --password-stdin <<<"$PASSWORD"
          helm registry login "${REGISTRY%%/*}" --username "$USERNAME" --password-stdin <<<"$PASSWORD"
      - run: make push
      - run: helm push dist/*.tgz "oci://$REGISTRY"
      - name: Create the GitHub release
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          scripts/dist notes "$GITHUB_REF_NAME" >"$RUNNER_TEMP/notes.md"
          gh release create "$GITHUB_REF_NAME" dist/* --verify-tag --notes-file "$RUNNER_TEMP/notes.md"

  pypi:
    if: github.ref_type == 'tag' && vars.PUBLISH_TO_PYPI == 'true'
    needs: publish
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    environment: pypi
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v8
        with: {name: dist, path: dist}
      - run: rm dist/*.tgz
      - uses: pypa/gh-action-pypi-publish@release/v1
