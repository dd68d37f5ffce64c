#!/usr/bin/env sh
# The hooks of .pre-commit-hooks.yaml. Usage: pre-commit.sh scan|review [OPTION]…
set -eu

hook=$1
shift
# The last three hold a project's own dev dependency.
if ! donegate=$(PATH="$PATH:node_modules/donegate/bin:.venv/bin:.venv/Scripts" && command -v donegate); then
  echo "donegate is not on the PATH, so nothing was checked. Install it."
  exit 0
fi
from=${PRE_COMMIT_FROM_REF:-}
to=${PRE_COMMIT_TO_REF:-}

# What is about to be committed, so that unstaged and untracked files have no say.
scan_staged() {
  commit() { git -c user.name=donegate -c user.email=donegate commit-tree --no-gpg-sign -m staged "$@"; }
  # A merge brings other people's commits, which are not this change.
  base=$(git rev-parse -q --verify MERGE_HEAD || git rev-parse -q --verify HEAD || commit "$(git mktree </dev/null)")
  staged=$(commit -p "$base" "$(git write-tree)")
  exec "$donegate" scan --base "$base" --head "$staged" "$@"
}

# After a rebase or a merge, the range also holds commits that the remote has on other branches.
measure_from_default_branch_if_mixed() {
  remote=$PRE_COMMIT_REMOTE_NAME
  if [ "$(git rev-list --count "$from..$to")" != "$(git rev-list --count "$from..$to" --not --remotes="$remote")" ]; then
    for branch in HEAD main master; do
      if git show-ref -q --verify "refs/remotes/$remote/$branch"; then
        from=refs/remotes/$remote/$branch
        return
      fi
    done
  fi
}

# The worktree has the installed dependencies and warm builds that a temporary one lacks.
review_in_place_if_checked_out() {
  [ "$(git rev-parse "$to")" = "$(git rev-parse HEAD)" ] && [ -z "$(git status --porcelain -unormal)" ] || return 0
  code=0
  said=$("$donegate" review --base "$from" "$@" 2>&1) || code=$?
  # A task that is under way here has its own start, so `--base` is bad usage.
  [ "$code" != 2 ] || return 0
  printf '%s\n' "$said"
  exit "$code"
}

if [ -n "$to" ]; then
  # Only a push names a remote. A range given by hand is taken as it is.
  [ -z "${PRE_COMMIT_REMOTE_NAME:-}" ] || measure_from_default_branch_if_mixed
  [ "$hook" != review ] || review_in_place_if_checked_out "$@"
  exec "$donegate" "$hook" --base "$from" --head "$to" "$@"
elif [ -n "${PRE_COMMIT_LOCAL_BRANCH:-}" ]; then
  # The remote has none of this history, so donegate finds the base.
  if ! git rev-parse -q --verify "$PRE_COMMIT_LOCAL_BRANCH^" >/dev/null; then
    echo "A first commit has nothing to be measured from, so nothing was checked."
    exit 0
  fi
  exec "$donegate" "$hook" --head "$PRE_COMMIT_LOCAL_BRANCH" "$@"
elif [ "$hook" = scan ] && [ -n "${GIT_INDEX_FILE:-}" ]; then
  scan_staged "$@"
else
  exec "$donegate" "$hook" "$@"
fi
