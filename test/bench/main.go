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

	"github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/test/localcluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
)

const (
	pools = 20
	// Half of the nodes are too old for blocked. No rule objects to admitted.
	current, admitted, blocked = "4.18.20", "4.18.22", "4.19.7"
)

// subject is a cluster of one size, and what has been measured on it.
type subject struct {
	*localcluster.Cluster
	objects *fixture.Cluster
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
	var subjects []*subject
	defer func() {
		for _, s := range subjects {
			err = errors.Join(err, s.Stop())
		}
	}()
	for _, nodes := range []int{500, 5000} {
		s := &subject{objects: fleet(nodes)}
		fmt.Fprintf(os.Stderr, "Loading %d nodes of %d bytes...\n", nodes, len(fixture.JSON(s.objects.Nodes[0])))
		if s.Cluster, err = localcluster.Start(ctx, localcluster.Options{}); err != nil {
			return err
		}
		subjects = append(subjects, s)
		if err := errors.Join(s.Install(ctx, "enforce"), s.Load(ctx, s.objects), s.writeDumps()); err != nil {
			return err
		}
	}
	// The sizes take turns, so that whatever else the machine does falls on both.
	for round := range rounds {
		fmt.Fprintf(os.Stderr, "Round %d of %d...\n", round+1, rounds)
		for _, s := range subjects {
			if err := errors.Join(s.measureServe(ctx), s.measureCheck(ctx)); err != nil {
				return err
			}
		}
	}
	printTable(&subjects[0].samples, &subjects[1].samples)
	return nil
}

func fleet(nodes int) *fixture.Cluster {
	options := []fixture.Option{fixture.Offer(admitted, blocked), fixture.Policy(v1alpha1.UpgradePolicySpec{})}
	for i := range pools {
		name, kubelet := fmt.Sprintf("pool%d", i), fixture.KubeletOf(current)
		if i < 2 {
			name = []string{"master", "worker"}[i]
		} else if i >= pools/2 {
			kubelet = "v1.29.7"
		}
		options = append(options, fixture.Pool(name), fixture.Nodes(name, nodes/pools, fixture.Roles(name), fixture.Kubelet(kubelet), fixture.FullSize))
	}
	return fixture.New(current, options...)
}
