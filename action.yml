name: lanekeeper verify
description: Verifies the seals of a pull request's commits, and sums up which agents wrote it.
inputs:
  base:
    description: The commit that the change goes on top of. The allowed signers are read from it.
    default: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha }}
  head:
    description: The change's last commit.
    default: ${{ github.event.pull_request.head.sha || github.event.merge_group.head_sha }}
  require-seal:
    description: Fail on commits that have no seal, too.
    default: "false"
runs:
  using: composite
  steps:
    - name: Build lanekeeper, unless it is on PATH
      shell: bash
      run: |
        command -v lanekeeper && exit
        cd "$GITHUB_ACTION_PATH"
        cargo install --locked --path . --root "$RUNNER_TEMP/lanekeeper"
        echo "$RUNNER_TEMP/lanekeeper/bin" >>"$GITHUB_PATH"
    - name: Verify the commits
      shell: bash
      run: '"$GITHUB_ACTION_PATH/ci/github.sh"'
      env:
        BASE: ${{ inputs.base }}
        HEAD: ${{ inputs.head }}
        REQUIRE_SEAL: ${{ inputs.require-seal }}
        FORK: ${{ github.event.pull_request.head.repo.fork && github.event.pull_request.head.repo.clone_url || '' }}
