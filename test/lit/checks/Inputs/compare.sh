# Functions that run a kernel of $program as written, after the passes on the way to PTX, and as PTX.

launch() {
  local kernel=$1 grid=$2 block=$3 arguments=()
  shift 3
  for argument in "$@"; do
    if [[ $argument == --* ]]; then arguments+=("$argument"); else arguments+=(--arg "$argument"); fi
  done
  oxide-run "$program" --kernel "$kernel" --grid "$grid" --block "$block" "${arguments[@]}"
}

# All runs succeed, with the same buffers.
works() {
  local before after ptx
  before=$(launch "$@") && after=$(launch "$@" --gpu-passes) && ptx=$(launch "$@" --device=virtual --no-fma) &&
    [ -n "$before" ] && [ "$before" = "$after" ] && [ "$before" = "$ptx" ] && return
  echo "$* gives another result after the passes, or as PTX" >&2
  return 1
}

# As `works`, for a kernel that calls `exp` or the like. A GPU's float functions are not the host's, so
# each number from the PTX may be off by one part in 100,000.
works_nearly() {
  local before after ptx
  before=$(launch "$@") && after=$(launch "$@" --gpu-passes) && ptx=$(launch "$@" --device=virtual --no-fma) &&
    [ -n "$before" ] && [ "$before" = "$after" ] &&
    paste <(printf '%s\n' $before) <(printf '%s\n' $ptx) |
    awk 'NF != 2 || ($1 "" != $2 "" && (/[a-zA-Z]/ || ($1 - $2) ^ 2 > (1e-5 * $1) ^ 2)) { bad = 1 } END { exit bad }' && return
  echo "$* gives another result after the passes, or as PTX" >&2
  return 1
}

# All runs trap.
traps() {
  local mode status
  for mode in --quiet --gpu-passes --device=virtual; do
    launch "$@" $mode >/dev/null 2>&1 && status=0 || status=$?
    [ $status = 101 ] || { echo "$* $mode exits with $status, and should trap" >&2; return 1; }
  done
}
