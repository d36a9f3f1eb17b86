# Functions for the scripted agents. $SCRATCH is the test's scratch directory.
set -eu

# note WORDS... appends a line to the log.
note() { echo "$*" >>"$SCRATCH/log"; }

# count WORDS... prints the number of such lines in the log.
count() { grep -c "^$*\$" "$SCRATCH/log" || true; }

# wait_until COMMAND... waits for a command to succeed, unless the test is over.
wait_until() {
	until "$@"; do
		[ -d "$SCRATCH" ] || exit 0
		sleep 0.05
	done
}

# gate NAME waits for the test, or another agent, to open a gate.
gate() { wait_until test -e "$SCRATCH/$1"; }

# commit FILE TEXT commits one file.
commit() {
	mkdir -p "$(dirname "$1")"
	echo "$2" >"$1"
	git add -A
	git commit -q --allow-empty -m "Write $1"
}

succeed() { kata handoff "$KATA_REF" --status success -m "${1:-report of $KATA_TASK}" >/dev/null; }

# work is the whole of an ordinary task.
work() {
	commit "$KATA_TASK.txt" "$KATA_TASK"
	succeed
}

# apply TASKS applies a plan beneath the planner's issue.
apply() { printf 'goal: More.\nrootSlug: more\ntasks: [%s]\n' "$1" | kata plan apply - --under "$KATA_REF"; }

# The name of an ordinary issue's task is its ref, so its title is used instead.
[ "$KATA_TASK" != "$KATA_REF" ] || KATA_TASK=$(sed -n '1s/^# //p' "$KATA_BRIEF")

note start "$KATA_TASK"
cp "$KATA_BRIEF" "$SCRATCH/brief-$KATA_TASK"
