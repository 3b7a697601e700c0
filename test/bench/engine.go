package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/webhook/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/policy"
)

// growths each let one thing grow alone. The rules have a finding for all of it.
var growths = []struct {
	name string
	grow func(c *fixture.Cluster, scale int)
}{
	{"500 or 5,000 pools of one node", func(c *fixture.Cluster, scale int) {
		for i := range 500 * scale {
			name, one := fmt.Sprint("small", i), fixture.New(current, fixture.Nodes("master", 0), fixture.Nodes("worker", 0), fixture.NoPool("master"), fixture.NoPool("worker"))
			fixture.Pool(name, fixture.Paused)(one)
			fixture.Nodes(name, 1, fixture.Roles(name), fixture.Kubelet(oldKubelet))(one)
			c.Pools, c.Nodes = append(c.Pools, one.Pools...), append(c.Nodes, one.Nodes...)
		}
	}},
	{"500 or 5,000 nodes", func(c *fixture.Cluster, scale int) { fixture.Nodes("many", 500*scale, fixture.Kubelet(oldKubelet))(c) }},
	{"5,000 or 50,000 pods of 20 budgets", func(c *fixture.Cluster, scale int) { addWorkloads(c, "team-", "max=0", 20, 250*scale) }},
	{"200 or 2,000 budgets in one namespace", func(c *fixture.Cluster, scale int) {
		addWorkloads(c, "team-", "max=0", 200*scale, 2)
		for _, object := range c.Others {
			object.SetNamespace("team")
		}
	}},
}

// measureEngine times the pure packages. The two sizes take turns for two seconds, so that both get their share of garbage collection.
func measureEngine(small, large *samples) error {
	for _, growth := range growths {
		judgeSmall, judgeLarge := judging(growth.grow, 1), judging(growth.grow, 10)
		var inSmall, inLarge time.Duration
		turns := 0.0
		for ; inSmall+inLarge < 2*time.Second; turns++ {
			start, blocks := time.Now(), true
			for range 10 {
				blocks = judgeSmall() && blocks
			}
			between := time.Now()
			if !judgeLarge() || !blocks {
				return errors.New("nothing blocks with " + growth.name)
			}
			inSmall, inLarge = inSmall+between.Sub(start), inLarge+time.Since(between)
		}
		figure := "snapshot and first verdict with " + growth.name + ", ms"
		small.add(figure, inSmall.Seconds()*1000/turns/10)
		large.add(figure, inLarge.Seconds()*1000/turns)
	}
	return nil
}

// judging returns a function that does all the work that follows a change in the cluster, and reports whether the verdict blocks.
func judging(grow func(*fixture.Cluster, int), scale int) func() bool {
	c := fixture.New(current)
	grow(c, scale)
	pol, _ := c.View()
	objects, update, now := c.Trimmed(), c.Update(fixture.To(blocked)), c.Now
	return func() bool {
		cluster.PodKind.Scopes(objects)
		verdict := pol.Judge(update, pol.Snapshot(objects, now), nil)
		return verdict.Has(policy.Blocks)
	}
}
