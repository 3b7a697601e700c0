package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/policy"
)

// growth lets one thing grow alone. The rules have a finding for all of it.
type growth struct {
	name string
	// count is how many the smaller size has.
	count int
	add   func(c *fixture.Cluster, count int)
}

var growths = []growth{
	{name: "500 or 5,000 pools of one node", count: 500, add: addPausedPools},
	{name: "500 or 5,000 nodes", count: 500, add: addOldNodes},
	{name: "5,000 or 50,000 pods of 20 budgets", count: 5000, add: addHeldPods},
	{name: "100 or 1,000 budgets in one namespace", count: 100, add: addBudgetsToOneNamespace},
	{name: "50 or 500 unavailable webhooks over 20 times as many namespaces", count: 50, add: addUnavailableWebhooks},
}

func addPausedPools(c *fixture.Cluster, count int) {
	for i := range count {
		// The options search the cluster that they change, so each pool is built in an empty one.
		name := fmt.Sprint("small", i)
		one := fixture.New(current,
			fixture.Nodes("master", 0), fixture.NoPool("master"),
			fixture.Nodes("worker", 0), fixture.NoPool("worker"),
			fixture.Pool(name, fixture.Paused),
			fixture.Nodes(name, 1, fixture.Roles(name), fixture.Kubelet(oldKubelet)),
		)
		c.Pools = append(c.Pools, one.Pools...)
		c.Nodes = append(c.Nodes, one.Nodes...)
	}
}

func addOldNodes(c *fixture.Cluster, count int) {
	fixture.Nodes("many", count, fixture.Kubelet(oldKubelet))(c)
}

func addHeldPods(c *fixture.Cluster, count int) {
	const budgets = 20
	addWorkloads(c, "team-", "max=0", budgets, count/budgets)
}

func addBudgetsToOneNamespace(c *fixture.Cluster, count int) {
	addWorkloads(c, "team-", "max=0", count, 2)
	for _, object := range c.Others {
		object.SetNamespace("team")
	}
}

// measureEngine times the pure packages. The two sizes take turns for two seconds, so that both get their share of garbage collection.
func measureEngine(small, large *subject) error {
	// The smaller size runs this often in each turn, so that both take about as long.
	const smallRuns = 10
	for _, g := range growths {
		judgeSmall := g.judging(small.size)
		judgeLarge := g.judging(large.size)
		var inSmall, inLarge time.Duration
		var turns float64
		for inSmall+inLarge < 2*time.Second {
			start := time.Now()
			for range smallRuns {
				if err := judgeSmall(); err != nil {
					return err
				}
			}
			inSmall += time.Since(start)

			start = time.Now()
			if err := judgeLarge(); err != nil {
				return err
			}
			inLarge += time.Since(start)
			turns++
		}
		figure := "snapshot and first verdict with " + g.name + ", ms"
		small.add(figure, inSmall.Seconds()*1000/turns/smallRuns)
		large.add(figure, inLarge.Seconds()*1000/turns)
	}
	return nil
}

// judging returns a function that builds a snapshot from nothing and judges it. That fails unless the verdict blocks.
func (g growth) judging(size size) func() error {
	c := fixture.New(current)
	g.add(c, size.of(g.count))
	pol, _ := c.View()
	objects := c.Trimmed()
	request := c.Update(fixture.To(blocked))
	now := c.Now
	return func() error {
		verdict := pol.Judge(request, pol.Snapshot(objects, now), nil)
		if !verdict.Has(policy.Refuses.Is) {
			return errors.New("nothing blocks with " + g.name)
		}
		return nil
	}
}
