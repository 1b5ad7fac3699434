# Functions that run a kernel of $program as written, and again after the passes on the way to PTX.

launch() {
  local kernel=$1 grid=$2 block=$3 arguments=()
  shift 3
  for argument in "$@"; do
    if [[ $argument == --* ]]; then arguments+=("$argument"); else arguments+=(--arg "$argument"); fi
  done
  oxide-run "$program" --kernel "$kernel" --grid "$grid" --block "$block" "${arguments[@]}"
}

# Both runs succeed, with the same buffers.
works() {
  local before after
  before=$(launch "$@") && after=$(launch "$@" --gpu-passes) && [ -n "$before" ] && [ "$before" = "$after" ] && return
  echo "$* gives another result after the passes" >&2
  return 1
}

# Both runs trap.
traps() {
  local mode status
  for mode in --quiet --gpu-passes; do
    launch "$@" $mode >/dev/null 2>&1 && status=0 || status=$?
    [ $status = 101 ] || { echo "$* $mode exits with $status, and should trap" >&2; return 1; }
  done
}
