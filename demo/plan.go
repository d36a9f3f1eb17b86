package main

import (
	"strings"
)

const plan = `goal: Document the port.
rootSlug: docs
tasks:
  - {name: guide, scopedGoal: Write the guide., pathsAllowed: [guide.md]}
  - {name: review, type: verifier, verifies: guide, scopedGoal: Check the guide.}
  - {name: index, scopedGoal: Link to the guide., dependsOn: [guide], pathsAllowed: [index.md]}
`

// These stand in for a coding agent, such as --agent claude.
const (
	worker   = `echo "$KATA_TASK" > "$KATA_TASK.md" && git add . && git commit -qm "Write the $KATA_TASK" && kata handoff "$KATA_REF" --status success -m "Wrote it." --commit HEAD`
	verifier = `test -s guide.md && kata verdict "$KATA_TARGET" pass -m "The guide is there."`
)

func showPlan(lead actor) {
	lead.printHeading("A plan has dependencies and verifiers.")
	lead.writeFile("../plan.yaml", plan)
	lead.writeFile("../worker.sh", worker)
	lead.writeFile("../verifier.sh", verifier)
	lead.printIndented(plan)
	root, _, _ := strings.Cut(lead.runCommand("kata", "plan", "apply", "../plan.yaml", "--quiet"), "\n")
	lead.printHeading("kata-fleet gives each task an agent and a worktree. Two scripts stand in for the agents here.")
	lead.runCommand("kata-fleet", "run", root, "--agent", `sh "$DEMO/worker.sh"`, "--verifier", `sh "$DEMO/verifier.sh"`)
	lead.runCommand("kata", "tree", root)
	lead.runCommand("kata-fleet", "merge", root, "--into", "main")
	lead.runCommand("kata", "status")
}
