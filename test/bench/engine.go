package main

import (
	"errors"
	"fmt"
	"runtime"
	"time"

	"github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/webhook/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/policy"
)

// measureEngine times the pure packages while one thing grows alone. The rules have a finding for all of it.
func (s *subject) measureEngine() error {
	for _, growth := range []struct {
		name string
		grow func(*fixture.Cluster)
	}{
		{"500 or 5,000 pools of one node", func(c *fixture.Cluster) {
			for i := range 500 * s.scale {
				name, one := fmt.Sprint("small", i), fixture.New(current, fixture.Nodes("master", 0), fixture.Nodes("worker", 0), fixture.NoPool("master"), fixture.NoPool("worker"))
				fixture.Pool(name, fixture.Paused)(one)
				fixture.Nodes(name, 1, fixture.Roles(name), fixture.Kubelet(oldKubelet))(one)
				c.Pools, c.Nodes = append(c.Pools, one.Pools...), append(c.Nodes, one.Nodes...)
			}
		}},
		{"500 or 5,000 nodes", fixture.Nodes("many", 500*s.scale, fixture.Kubelet(oldKubelet))},
		{"5,000 or 50,000 pods of 20 budgets", func(c *fixture.Cluster) { addWorkloads(c, "team-", "max=0", 20, 250*s.scale) }},
		{"200 or 2,000 budgets in one namespace", func(c *fixture.Cluster) {
			addWorkloads(c, "team-", "max=0", 200*s.scale, 2)
			for _, object := range c.Others {
				object.SetNamespace("team")
			}
		}},
	} {
		c := fixture.New(current)
		growth.grow(c)
		pol, _ := c.View()
		objects, update, now := c.Trimmed(), c.Update(fixture.To(blocked)), c.Now
		runtime.GC()
		// The mean over a second gives both sizes their share of garbage collection.
		start, runs := time.Now(), 0
		for ; time.Since(start) < time.Second; runs++ {
			cluster.PodKind.Scopes(objects)
			if verdict := pol.Judge(update, pol.Snapshot(objects, now), nil); !verdict.Has(policy.Blocks) {
				return errors.New("nothing blocks with " + growth.name)
			}
		}
		s.add("snapshot and verdict with "+growth.name+", ms", time.Since(start).Seconds()*1000/float64(runs))
	}
	return nil
}
