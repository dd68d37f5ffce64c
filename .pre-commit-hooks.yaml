# Both run the donegate that is installed, so that they share a version and a store with the agents' hooks.
# `always_run`, because pre-commit lists no deleted file, and a deleted test is a shortcut.
- id: donegate-scan
  name: donegate scan
  description: Find skipped tests, loosened assertions and other shortcuts in what is being committed
  entry: packaging/pre-commit.sh scan
  language: script
  stages: [pre-commit]
  always_run: true
  pass_filenames: false
  verbose: true
  minimum_pre_commit_version: "3.2.0"
- id: donegate-review
  name: donegate review
  description: Run the checks and ask the advisor about what is being pushed
  entry: packaging/pre-commit.sh review
  language: script
  stages: [pre-push]
  always_run: true
  pass_filenames: false
  verbose: true
  minimum_pre_commit_version: "3.2.0"
