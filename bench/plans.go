package main

import "fmt"

type plan struct {
	Goal        string `json:"goal"`
	RootSlug    string `json:"rootSlug"`
	MaxParallel int    `json:"maxParallel"`
	MaxAttempts int    `json:"maxAttempts,omitempty"`
	Tasks       []task `json:"tasks"`
}

type task struct {
	Name      string   `json:"name"`
	Goal      string   `json:"scopedGoal"`
	DependsOn []string `json:"dependsOn,omitempty"`
	Paths     []string `json:"pathsAllowed,omitempty"`
}

type applied struct {
	Root  string
	Tasks map[string]string
}

func taskName(i int) string { return fmt.Sprint("task-", i) }

// writePlan writes a new plan of 1,000 tasks, in as many chains as can run at once.
func (b *board) writePlan(chains int) (path string) {
	b.serial++
	p := plan{Goal: b.text.generateTitle(), RootSlug: fmt.Sprint("plan-", b.serial), MaxParallel: chains, Tasks: make([]task, 1000)}
	for i := range p.Tasks {
		p.Tasks[i] = task{Name: taskName(i), Goal: b.text.generateWords(10, 40), Paths: []string{fmt.Sprintf("plan%d/part%d/**", b.serial, i)}}
		if i >= chains {
			p.Tasks[i].DependsOn = []string{taskName(i - chains)}
		}
	}
	path = b.siblingPath("plan.json")
	b.checkError(writeJSONL(path, p))
	return path
}

func measurePlanApply(b *board) result {
	return b.sampleMedian(min(b.runs, 3), func(int) sample {
		b.runJob(listJob, "") // so that this plan does not pay for indexing the last
		return b.timeCommand(b.kata, "plan", "apply", b.writePlan(100), "--json")
	})
}

func measureClaimNext(b *board) result {
	const chains = 100
	root := runKataJSON[applied](b.shell, "plan", "apply", b.writePlan(chains)).Root
	b.runJob(listJob, "")
	return b.sampleMedian(min(b.runs, chains), func(run int) sample {
		return b.timeCommand(b.kata, "claim", "--next", "--under", root, "--as", fmt.Sprint("agent-", run), "--json")
	})
}

func measureHandoffToClaim(b *board) result {
	p := runKataJSON[applied](b.shell, "plan", "apply", b.writePlan(1))
	claim := func(task int) []string {
		return []string{"claim", "--next", "--wait", "--under", p.Root, "--as", fmt.Sprint("agent-", task)}
	}
	b.runKata(claim(0)...)
	return b.byClock().sampleMedian(b.runs, func(run int) sample {
		return b.measureLatency(claim(run+1), "handoff", p.Tasks[taskName(run)], "--status", "success", "--message", "Did what the task asks.", "--as", fmt.Sprint("agent-", run))
	})
}
