// Soak kills kata at random points of its writes, syncs and repacks, while git
// collects garbage, and then checks that nothing acknowledged was lost and
// that nothing needed repair.
//
//	go run ./soak [-kills 2000] [-seed 1] [-init "--ref-format=reftable"]
//
// The seed fixes each worker's choices, though not how the system schedules them.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"time"
)

func main() {
	log.SetFlags(0)
	var o options
	flag.IntVar(&o.kills, "kills", 2000, "how many commands to kill")
	flag.Uint64Var(&o.seed, "seed", 1, "seed of the random choices")
	flag.StringVar(&o.kata, "kata", "", "the program to test (default: built from this module)")
	initArgs := flag.String("init", "", "arguments for git init, such as --object-format=sha256")
	gcArgs := flag.String("gc", "", "arguments for git gc, such as --aggressive")
	flag.Parse()
	o.initArgs, o.gcArgs = strings.Fields(*initArgs), strings.Fields(*gcArgs)
	if err := soakInTempDir(o); err != nil {
		log.Fatal("soak: ", err)
	}
}

// soakInTempDir keeps the repositories of a run that fails.
func soakInTempDir(o options) (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	if o.dir, err = os.MkdirTemp("", "kata-soak-"); err != nil {
		return err
	}
	if o.kata == "" {
		build := exec.CommandContext(ctx, "go", "build", "-o", o.dir, "github.com/git-kata/kata/cmd/kata")
		if out, err := build.CombinedOutput(); err != nil {
			return fmt.Errorf("build kata: %w\n%s", err, out)
		}
		o.kata = filepath.Join(o.dir, "kata")
	}
	if o.kata, err = filepath.Abs(o.kata); err != nil {
		return err
	}
	start := time.Now()
	report, err := runSoak(ctx, o)
	if err != nil {
		return fmt.Errorf("seed %d: %w\nthe repositories are kept in %s", o.seed, err, o.dir)
	}
	log.Printf("%s\nNothing was lost, in %s with seed %d.", report, time.Since(start).Round(time.Second), o.seed)
	return os.RemoveAll(o.dir)
}
