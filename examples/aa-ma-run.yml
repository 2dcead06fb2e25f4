# Workers that share one task, and push its steps to the branch that the workflow is started on.
# Copy this to .github/workflows/, and see "On several machines" in aa-ma's docs/run.md.
#
# It needs the repository variable AA_MA_PACKAGE (git+URL@COMMIT of aa-ma, for pip) and the
# secret ANTHROPIC_API_KEY. The agents can read that key, and can push with the job's token.
name: aa-ma run

on:
  workflow_dispatch:
    inputs:
      task:
        description: The task's name
        required: true
      max-cost:
        description: Dollars for each worker
        default: "20"

permissions:
  contents: write # for the steps' commits and the claims

concurrency: aa-ma-run-${{ github.ref }}

jobs:
  worker:
    strategy:
      fail-fast: false
      matrix:
        worker: [1, 2, 3]
    runs-on: ubuntu-latest
    timeout-minutes: 350
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # proof compares with the code from before a milestone
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - name: Install aa-ma and Claude Code
        env:
          PACKAGE: ${{ vars.AA_MA_PACKAGE }}
        run: |
          pip install "$PACKAGE"
          npm install --global @anthropic-ai/claude-code
      - name: Work on the task
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          TASK: ${{ inputs.task }}
          MAX_COST: ${{ inputs.max-cost }}
          WORKER: ${{ matrix.worker }}
          SETUP: "true" # replace it with what installs your dependencies, such as `npm ci`
        run: |
          git config user.name "aa-ma worker $WORKER"
          git config user.email "41898282+github-actions[bot]@users.noreply.github.com"
          git branch --set-upstream-to "origin/$GITHUB_REF_NAME"
          bash -c "$SETUP" # milestones are closed here, and steps are done in work trees
          status=0
          aa-ma run --task "$TASK" --push --setup "$SETUP" --max-cost "$MAX_COST" \
            --max-time 330m || status=$?
          # 3 means that all that is left waits for a person.
          [ "$status" = 3 ] || exit "$status"
      - name: Collect the logs and the unfinished work
        if: always()
        run: |
          mkdir -p "$RUNNER_TEMP/run"
          cp -r .git/aa-ma-runs/*/logs "$RUNNER_TEMP/run/" || true
          if [ -n "$(git for-each-ref refs/aa-ma/attempts)" ]; then
            git bundle create "$RUNNER_TEMP/run/unfinished.bundle" \
              --glob=refs/aa-ma/attempts --not --remotes
          fi
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: worker-${{ matrix.worker }}
          path: ${{ runner.temp }}/run
          retention-days: 7
