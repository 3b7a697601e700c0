// Command bench measures the guard's speed and memory on local clusters of two sizes. It needs Linux.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	policyv1 "k8s.io/api/policy/v1"

	"github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/test/localcluster"
)

// subject is a cluster of one size, and what has been measured on it.
type subject struct {
	*localcluster.Cluster
	// scale is 1 or 10. Everything that is measured is that many times the smaller size.
	scale   int
	objects *fixture.Cluster
	// breakable are the budgets that are bad for most of each round.
	breakable []*policyv1.PodDisruptionBudget
	samples
}

func main() {
	rounds := flag.Int("rounds", 5, "how many times to measure everything")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, *rounds)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, rounds int) (err error) {
	subjects := []*subject{{scale: 1}, {scale: 10}}
	// The engine needs no cluster, and is timed before any takes up the machine.
	for range rounds {
		if err := measureEngine(&subjects[0].samples, &subjects[1].samples); err != nil {
			return err
		}
	}
	for _, s := range subjects {
		if s.Cluster, err = localcluster.Start(ctx, localcluster.Options{}); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, s.Stop()) }()
		if err := errors.Join(s.load(ctx), s.writeDumps()); err != nil {
			return err
		}
	}
	// The sizes take turns, so that whatever else the machine does falls on both.
	for round := range rounds {
		fmt.Fprintf(os.Stderr, "Round %d of %d...\n", round+1, rounds)
		for _, s := range subjects {
			if err := errors.Join(s.measureServe(ctx), s.measureCommands(ctx)); err != nil {
				return err
			}
		}
	}
	printTable(&subjects[0].samples, &subjects[1].samples)
	return nil
}

func (s *subject) load(ctx context.Context) error {
	s.objects = withNodes(500 * s.scale)
	budgets := addWorkloads(s.objects, "team-", "max=1", 200*s.scale, podsPerBudget)
	for i := 0; i < len(budgets); i += badEvery {
		s.breakable = append(s.breakable, budgets[i])
	}
	fmt.Fprintf(os.Stderr, "Loading %d nodes and %d pods...\n", len(s.objects.Nodes), len(budgets)*podsPerBudget)
	err := errors.Join(s.Install(ctx, "enforce"), s.Load(ctx, s.objects))
	s.objects.Others = nil // They would slow this process's collector down while it measures.
	return err
}
