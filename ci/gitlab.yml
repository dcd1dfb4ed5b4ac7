# Verifies the seals of a merge request's commits, and sums up which agents wrote it.
# Unless the image has lanekeeper, set LANEKEEPER_SOURCE to the git URL to build it from, and LANEKEEPER_REV to a commit.
lanekeeper-verify:
  image: rust:1
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: "0"
  script:
    - |
      command -v lanekeeper || cargo install --locked --git "${LANEKEEPER_SOURCE:?set it to a git URL of lanekeeper}" \
        ${LANEKEEPER_REV:+--rev "$LANEKEEPER_REV"} lanekeeper
    - |
      # A fork's pipeline must not take the allowed signers from the fork.
      target=origin
      [ "$CI_PROJECT_ID" = "$CI_MERGE_REQUEST_PROJECT_ID" ] || target=$CI_MERGE_REQUEST_PROJECT_URL.git
      git fetch --quiet --no-tags -- "$target" "+refs/heads/$CI_MERGE_REQUEST_TARGET_BRANCH_NAME:refs/lanekeeper/target"
      git fetch --quiet --no-tags origin '+refs/notes/lanekeeper*:refs/lanekeeper/notes/origin*'
      range=refs/lanekeeper/target..${CI_MERGE_REQUEST_SOURCE_BRANCH_SHA:-$CI_COMMIT_SHA}
      lanekeeper attribution --summary --range "$range" 2>&1 | tee lanekeeper.txt
      if [ "${LANEKEEPER_REQUIRE_SEAL-}" = true ]; then set -- --require-seal; else set --; fi
      lanekeeper verify "$@" "$range"
  artifacts:
    when: always
    expose_as: Who wrote it
    paths: [lanekeeper.txt]
