#!/bin/sh
# A pull-request gate for any CI. It has a council review what HEAD adds to BASE,
# writes the transcript to review.md, and passes only on an approving verdict.
#
#   gate.sh BASE [TITLE]
#
# It needs delibera on PATH, the history back to BASE, and either DELIBERA_SERVER
# or a provider's settings.
set -u
base=${1:?name the branch that the change is for, as in origin/main}

delibera review "$base...HEAD" --timeout 20m --format markdown \
  --question "Is this change safe to merge? Its title is: ${2:-none}" >review.md &
review=$!
# A job that is cancelled signals only this script, and the debate should end with it.
trap 'kill "$review"; wait "$review"; exit 3' INT TERM
wait "$review"
status=$?

if [ -n "${GITHUB_STEP_SUMMARY:-}" ]; then
  cat review.md >>"$GITHUB_STEP_SUMMARY"
fi
case $status in
0) echo "The council approves." ;;
1) echo "The council wants changes: see review.md." ;;
2) echo "The council could not decide, so a person must: see review.md." ;;
*) echo "There was no review: see the error above." ;;
esac
exit $status
