package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/test/localcluster"
)

const (
	roundTrip = 120 * time.Millisecond
	// exitProgressing is the exit code of status while an update is in progress.
	exitProgressing = 3
	// operators is the number of OLM operators. Each has a copy of its ClusterServiceVersion in other namespaces.
	operators = 8
)

// measureDistant starts a cluster of each size in the middle of a drain, and reads it over a slow link.
func measureDistant(ctx context.Context, o options, subjects ...*subject) (err error) {
	var draining []*subject
	for _, s := range subjects {
		d := &subject{size: s.size, samples: s.samples}
		if d.Cluster, err = localcluster.Start(ctx, localcluster.Options{}); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, d.Stop()) }()
		if err := d.loadDraining(ctx); err != nil {
			return err
		}
		draining = append(draining, d)
	}
	for range o.rounds {
		for _, s := range draining {
			if err := s.measureSlowLink(ctx); err != nil {
				return err
			}
			if err := s.measureEtcdReads(ctx); err != nil {
				return err
			}
		}
	}
	// Counts of bytes do not depend on the machine's load, so the waits run once, and together.
	progress("Following the updates for %s", 2*o.idle)
	var waits errgroup.Group
	for _, s := range draining {
		waits.Go(func() error { return s.measureWait(ctx, o.idle) })
	}
	return waits.Wait()
}

func (s *subject) loadDraining(ctx context.Context) error {
	options := []fixture.Option{
		fixture.Offer(admitted, blocked),
		fixture.Nodes("worker", 100, fixture.FullSize),
		fixture.Nodes("next", 1, fixture.Draining(15*time.Minute)),
	}
	for i := range operators {
		options = append(options, fixture.Addon(fmt.Sprint("operators/operator-", i)))
		for j := range s.of(3) {
			options = append(options, fixture.Addon(fmt.Sprintf("team-%d/operator-%d", j, i)), func(c *fixture.Cluster) {
				c.Others[len(c.Others)-1].SetLabels(map[string]string{"olm.copiedFrom": "operators"})
			})
		}
	}
	objects := fixture.New(current, options...)
	budgets := addWorkloads(objects, "team-", "max=1", s.of(60), podsPerBudget)
	progress("Loading %d pods for the slow link", len(budgets)*podsPerBudget)
	if err := s.Install(ctx, "enforce"); err != nil {
		return err
	}
	return s.Seed(ctx, objects.Objects()...)
}

func (s *subject) measureSlowLink(ctx context.Context) error {
	slow, err := s.openLink(ctx, roundTrip)
	if err != nil {
		return err
	}
	defer slow.Close()
	oc := func(arguments ...string) (cost, error) {
		return costOf(ctx, s.Dir, append([]string{s.CLI, slow.flag, "--cache-dir=cache", "get"}, arguments...), 0)
	}
	if _, err := oc("clusterversion"); err != nil { // This fills the discovery cache of oc.
		return err
	}
	listing, err := oc("pods", "-A", "--no-headers")
	if err != nil {
		return err
	}
	s.add("at 120 ms with 1,500 or 15,000 pods: `oc get pods -A`, s", listing.seconds)
	for _, c := range []struct {
		name string
		code int
	}{{name: "check"}, {name: "status", code: exitProgressing}, {name: "collect"}, {name: "fleet"}} {
		own, err := costOf(ctx, s.Dir, []string{s.Binary, c.name, slow.flag}, c.code)
		if err != nil {
			return err
		}
		s.add("at 120 ms: `"+c.name+"`, s", own.seconds)
		s.add("at 120 ms: `"+c.name+"`, over `oc get pods -A` (limit 0.5 at full size)", own.seconds/listing.seconds)
	}
	return nil
}

// measureEtcdReads counts the ClusterServiceVersions that each reader makes the API server read from etcd.
func (s *subject) measureEtcdReads(ctx context.Context) error {
	for _, reader := range []struct {
		name string
		read func() error
	}{
		{name: "`oc get`", read: func() error {
			return s.Admin.Run(ctx, "oc get clusterserviceversions -A -l '!olm.copiedFrom'").Err()
		}},
		{name: "`check` (limit 0)", read: func() error { return s.Admin.Run(ctx, "upgrade-guard check").Err() }},
		{name: "the guard (limit 0)", read: func() error {
			r, err := s.startReplica(ctx)
			if err == nil {
				r.guard.Stop()
			}
			return err
		}},
	} {
		before, err1 := s.ObjectsListedFromEtcd(ctx, "clusterserviceversions")
		err2 := reader.read()
		after, err3 := s.ObjectsListedFromEtcd(ctx, "clusterserviceversions")
		if err := errors.Join(err1, err2, err3); err != nil {
			return err
		}
		s.add("objects read from etcd to list 8 ClusterServiceVersions: "+reader.name, after-before)
	}
	return nil
}

// measureWait counts the bytes that status --wait receives in two periods, while nothing changes.
func (s *subject) measureWait(ctx context.Context, period time.Duration) error {
	direct, err := s.openLink(ctx, 0)
	if err != nil {
		return err
	}
	defer direct.Close()
	if _, err := costOf(ctx, s.Dir, []string{s.Binary, "status", direct.flag}, exitProgressing); err != nil {
		return err
	}
	once := float64(direct.received.Swap(0))
	firstPeriod := make(chan int64, 1)
	time.AfterFunc(period, func() { firstPeriod <- direct.received.Swap(0) })
	if _, err := costOf(ctx, s.Dir, []string{s.Binary, "status", direct.flag, fmt.Sprint("--wait=", 2*period)}, exitProgressing); err != nil {
		return err
	}
	s.add("data read by `status`, MB", once/1e6)
	s.add("data read in the first minute of `status --wait`, over `status` (limit 2)", float64(<-firstPeriod)/once)
	s.add("data read in a later minute of `status --wait`, KB", float64(direct.received.Load())/1000/period.Minutes())
	return nil
}
