package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/test/localcluster"
)

// rehearse shows with the real controllers that a drain sticks where the guard says, and that the printed fix frees it.
func (d *demo) rehearse(ctx context.Context) {
	if d.err != nil {
		return
	}
	d.err = d.RunWorkloads(ctx)
	if errors.Is(d.err, localcluster.ErrNoControllers) {
		fmt.Printf("\nThis scene is left out: %v. conda-forge's kubernetes-server has all three.\n", d.err)
		d.err = nil
		return
	}
	d.load(ctx, fixture.New("4.18.20", availableUpdates))
	d.quietly(ctx, "oc adm taint nodes -l node-role.kubernetes.io/master node-role.kubernetes.io/master=:NoSchedule")
	d.admitted(ctx, "oc create deployment shop --image=registry.example.com/shop:1")
	d.admitted(ctx, "oc create poddisruptionbudget shop --selector=app=shop --min-available=1")
	d.quietly(ctx, "oc wait poddisruptionbudget shop --for=jsonpath={.status.currentHealthy}=1 --timeout=2m")
	node := d.quietly(ctx, "oc get pods -l app=shop -o jsonpath={.items[0].spec.nodeName}")
	time.Sleep(noticePeriod)
	fix, _ := d.refused(ctx, "oc adm upgrade --to 4.19.7")

	d.say("8. Drain that node as an update would. The drain gets stuck, and status shows why.")
	d.do(func() error { return d.BeginUpdateOf(ctx, node, 25*time.Minute) })
	d.sticks(ctx, localcluster.DrainCommand(node, 4*time.Second))
	d.exits(ctx, "upgrade-guard status", 1)

	d.say("9. Paste the printed fix, and the drain continues.")
	d.admitted(ctx, fix)
	d.quietly(ctx, "oc wait poddisruptionbudget shop --for=condition=DisruptionAllowed --timeout=2m")
	d.admitted(ctx, localcluster.DrainCommand(node, localcluster.DrainAttempt))
	d.do(func() error { return d.FinishUpdateOf(ctx, node) })
	d.admitted(ctx, "upgrade-guard status --wait 1m")
	time.Sleep(noticePeriod)
	d.admitted(ctx, "oc adm upgrade --to 4.19.7")
}

// exits shows a command that must end with that exit code.
func (d *demo) exits(ctx context.Context, line string, code int) {
	result := d.show(ctx, line)
	if d.err == nil && result.Code != code {
		d.err = fmt.Errorf("%s exited %d, not %d", line, result.Code, code)
	}
}

// do takes a step that is no command.
func (d *demo) do(step func() error) {
	if d.err == nil {
		d.err = step()
	}
}

// sticks shows a drain that a PodDisruptionBudget must refuse.
func (d *demo) sticks(ctx context.Context, line string) {
	result := d.show(ctx, line)
	if d.err != nil {
		return
	}
	if result.Code == 0 || !strings.Contains(result.Stderr, "Cannot evict pod") {
		d.err = errors.New("no PodDisruptionBudget refused the drain: " + line)
	}
}

// quietly runs a command that is no part of the story, and returns what it printed.
func (d *demo) quietly(ctx context.Context, line string) string {
	if d.err != nil {
		return ""
	}
	result := d.Admin.Run(ctx, line)
	d.err = result.Err()
	return result.Stdout
}
