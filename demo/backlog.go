package main

// backlogAgent stands in for a coding agent. On the issue about tabs it first hands off work that fails the check.
const backlogAgent = `file=$(sed -n '1s/.* //p' "$KATA_BRIEF").txt
if [ $file = tabs.txt ] && ! grep -q 'Check failed' "$KATA_BRIEF"; then echo TODO; else echo done; fi > $file
git add . && git commit -qm "Write $file" && kata handoff "$KATA_REF" --status success -m "Wrote $file."`

func showBacklog(lead actor) {
	lead.printHeading("A backlog: ordinary issues, of which three are labelled for agents.")
	lexer := lead.runCommand("kata", "create", "write the lexer", "--label", "agent", "--quiet")
	lead.runCommand("kata", "create", "report each position", "--label", "agent", "--blocked-by", lexer, "--quiet")
	tabs := lead.runCommand("kata", "create", "accept tabs", "--label", "agent", "--quiet")
	lead.runCommand("kata", "create", "choose a licence", "--quiet")
	lead.writeFile("../agent.sh", backlogAgent)
	lead.printHeading("One command works it, and merges only what passes the check. A script stands in for --agent claude, and once claims a false success.")
	lead.runCommand("kata-fleet", "run", "--query", "label:agent", "--agent", `sh "$DEMO/agent.sh"`, "--check", "! git grep TODO", "--merge-into", "main")
	lead.runCommand("git", "log", "--first-parent", "--format=%h %s", "main")
	lead.runCommand("kata", "history", tabs)
}
