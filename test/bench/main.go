// Command bench measures the guard's speed and memory on local clusters of two sizes. It needs Linux.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	policyv1 "k8s.io/api/policy/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/test/localcluster"
)

const (
	allParts  = "engine,rest,serve,live,distant,dumps,crowds,churn,webhooks"
	partsHelp = `what to measure, with commas between:
  engine  the pure packages, with no cluster
  rest    CPU and pods read while nothing changes
  serve   verdicts, how soon a change counts, and memory
  live    start to ready, and the time and memory of the live commands
  distant the commands over a slow link, and the load that they put on the API server
  dumps   the commands on files
  crowds  one namespace with too many or too large budgets or pods
  churn   150,000 StatefulSet pods, with 20 changes a second
  webhooks  10,000 namespaces and 500 unavailable webhooks
`
)

type options struct {
	parts  []string
	rounds int
	idle   time.Duration
	tiny   bool
}

func (o options) has(part string) bool { return slices.Contains(o.parts, part) }

// size scales everything that is measured.
type size struct {
	// factor is 1 for the smaller size, and 10 for the full one.
	factor int
	// divisor is 1, or 10 in a trial run.
	divisor int
}

// of returns how many to make of something that the smaller size has count of.
func (s size) of(count int) int { return max(count*s.factor/s.divisor, 1) }

// subject is a cluster of one size, and what has been measured on it.
type subject struct {
	*localcluster.Cluster
	size
	*samples
	objects *fixture.Cluster
	// breakable are the budgets that allow no eviction while verdicts are timed.
	breakable []*policyv1.PodDisruptionBudget
	// changing are pods of the other budgets, whose readiness changes no verdict.
	changing []client.ObjectKey
}

func main() {
	var o options
	parts := flag.String("parts", allParts, partsHelp)
	flag.IntVar(&o.rounds, "rounds", 5, "how many times to measure everything")
	flag.DurationVar(&o.idle, "idle", time.Minute, "how long the part \"rest\" leaves the guard alone, and each of the two periods of status --wait in \"distant\"")
	flag.BoolVar(&o.tiny, "tiny", false, "divide all sizes by ten, to try the benchmark itself")
	flag.Parse()
	o.parts = strings.Split(*parts, ",")

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, o)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, o options) error {
	for _, part := range o.parts {
		if !slices.Contains(strings.Split(allParts, ","), part) {
			return fmt.Errorf("there is no part %q: choose from %s", part, allParts)
		}
	}
	divisor := 1
	if o.tiny {
		divisor = 10
	}
	small := &subject{size: size{factor: 1, divisor: divisor}, samples: &samples{}}
	large := &subject{size: size{factor: 10, divisor: divisor}, samples: &samples{}}
	// A part that fails does not cost the figures of those before it.
	defer printTable(small.samples, large.samples)

	// The engine needs no cluster, and is timed before any takes up the machine.
	if o.has("engine") {
		for range o.rounds {
			if err := measureEngine(small, large); err != nil {
				return err
			}
		}
	}
	if err := measureClusters(ctx, o, small, large); err != nil {
		return err
	}
	for _, l := range largeClusters {
		if o.has(l.part) {
			if err := l.measure(ctx, o.rounds, small, large); err != nil {
				return fmt.Errorf("%s: %w", l.part, err)
			}
		}
	}
	if o.has("distant") {
		if err := measureDistant(ctx, o, small, large); err != nil {
			return err
		}
	}
	if o.has("crowds") {
		for _, crowd := range crowds {
			if err := crowd.measure(ctx, o.rounds, small, large); err != nil {
				return fmt.Errorf("%s: %w", crowd.name, err)
			}
		}
	}
	return nil
}

// measureClusters runs the parts that share one large cluster of each size.
func measureClusters(ctx context.Context, o options, subjects ...*subject) (err error) {
	var measures []func(*subject) error
	if o.has("rest") {
		measures = append(measures, func(s *subject) error { return s.measureRest(ctx, o.idle) })
	}
	if o.has("serve") {
		measures = append(measures, func(s *subject) error { return s.measureServe(ctx) })
	}
	if o.has("live") {
		measures = append(measures, func(s *subject) error { return s.measureLive(ctx) })
	}
	if o.has("dumps") {
		measures = append(measures, func(s *subject) error { return s.measureDumps(ctx) })
	}
	if len(measures) == 0 {
		return nil
	}
	for _, s := range subjects {
		if s.Cluster, err = localcluster.Start(ctx, localcluster.Options{}); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, s.Stop()) }()
		if err := s.load(ctx); err != nil {
			return err
		}
		if o.has("dumps") {
			if err := s.writeDumps(); err != nil {
				return err
			}
		}
	}
	// The sizes take turns, so that whatever else the machine does falls on both.
	for round := range o.rounds {
		progress("Round %d of %d", round+1, o.rounds)
		for _, measure := range measures {
			for _, s := range subjects {
				if err := measure(s); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (s *subject) load(ctx context.Context) error {
	s.objects = withNodes(s.of(500))
	budgets := addWorkloads(s.objects, "team-", "max=1", s.of(200), podsPerBudget)
	var healthy []*policyv1.PodDisruptionBudget
	for i, budget := range budgets {
		if i%breakableEvery == 0 {
			s.breakable = append(s.breakable, budget)
		} else {
			healthy = append(healthy, budget)
		}
	}
	// Each pod changes twice in a stream. They are taken from one budget after another, to touch many namespaces.
	for i := range streamWrites / s.divisor / 2 {
		budget := healthy[i%len(healthy)]
		name := fmt.Sprintf("%s-%d", budget.Name, i/len(healthy))
		s.changing = append(s.changing, client.ObjectKey{Namespace: budget.Namespace, Name: name})
	}

	progress("Loading %d nodes and %d pods", len(s.objects.Nodes), len(budgets)*podsPerBudget)
	if err := s.Install(ctx, "enforce"); err != nil {
		return err
	}
	err := s.Seed(ctx, s.objects.Objects()...)
	s.objects.Others = nil // They would slow this process's collector down while it measures.
	return err
}

func progress(format string, arguments ...any) {
	fmt.Fprintf(os.Stderr, "%s %s...\n", time.Now().Format(time.TimeOnly), fmt.Sprintf(format, arguments...))
}
