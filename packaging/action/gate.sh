#!/usr/bin/env bash
# The action's steps in the checkout. Users' text arrives in variables, and is only ever an argument.
set -euo pipefail

# In full, since a tag named `origin/main` would win over the branch.
review() { donegate review --base "refs/remotes/origin/$GATE_TARGET" --goal "$GATE_GOAL" "$@"; }
use_store() { donegate store use "sqlite:$RUNNER_TEMP/donegate/store.db"; }

decide() {
  local standing task file
  standing=$(review --json) || true
  task=$(jq -r .task <<< "$standing")
  if [ "$1" = accept ]; then
    jq -r '.findings[]? | select(.rule == "protected-file") | .file' <<< "$standing" |
      while IFS= read -r file; do
        donegate waive --reason "Accepted by $GATE_SENDER on the pull request" -- "$task" "$file"
      done
  elif [ "$(jq -r .hold <<< "$standing")" != null ]; then
    donegate resolve "$task" --reason "$GATE_SENDER asked for another round"
  fi
}

case $GATE_EVENT:$1 in
  pull_request:decide)
    use_store
    # As in a workflow's expressions, letter case does not count.
    decide "$(tr '[:upper:]' '[:lower:]' <<< "${GATE_LABEL#*:}")"
    ;;
  pull_request:review)
    use_store
    review --format github
    ;;
  # Each pull request in a queue has passed its review. Only their combination is new.
  merge_group:review) donegate check ;;
  # Another event checks out no change of a pull request's, so there would be nothing to reject.
  *)
    echo "::error title=donegate judged nothing::Run it on pull_request and merge_group only, or set 'review: false'."
    exit 2
    ;;
esac
