# For repositories that keep every hook in pre-commit's or prek's config. lanekeeper must be on PATH.
- id: lanekeeper-guard
  name: lanekeeper guard
  description: Stops an agent's commit that its mode or lane does not allow, or that holds lanekeeper's key.
  entry: lanekeeper hook pre-commit
  language: system
  stages: [pre-commit, pre-merge-commit]
  pass_filenames: false
  always_run: true

- id: lanekeeper-prepare-seal
  name: lanekeeper prepare seal
  description: Seals the commits for which git calls no commit-msg hook, as in a rebase or a cherry-pick.
  entry: lanekeeper hook prepare-commit-msg
  language: system
  stages: [prepare-commit-msg]
  always_run: true

- id: lanekeeper-seal
  name: lanekeeper seal
  description: Adds the provenance trailers to an agent's commit message.
  entry: lanekeeper hook commit-msg
  language: system
  stages: [commit-msg]
  always_run: true

- id: lanekeeper-check-seal
  name: lanekeeper check seal
  description: Makes sure that an agent's finished commit matches its seal.
  entry: lanekeeper hook post-commit
  language: system
  stages: [post-commit]
  pass_filenames: false
  always_run: true
