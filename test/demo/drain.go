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
	d.load(ctx, fixture.New("4.18.20", offers))
	d.quietly(ctx, "oc adm taint nodes -l node-role.kubernetes.io/master node-role.kubernetes.io/master=:NoSchedule")
	d.admitted(ctx, "oc create deployment shop --image=registry.example.com/shop:1")
	d.admitted(ctx, "oc create poddisruptionbudget shop --selector=app=shop --min-available=1")
	d.quietly(ctx, "oc wait poddisruptionbudget shop --for=jsonpath={.status.currentHealthy}=1 --timeout=2m")
	node := d.quietly(ctx, "oc get pods -l app=shop -o jsonpath={.items[0].spec.nodeName}")
	time.Sleep(noticePeriod)
	fix, _ := d.refused(ctx, "oc adm upgrade --to 4.19.7")

	d.say("8. Drain that node as the update would. It sticks until the printed fix is pasted.")
	d.sticks(ctx, localcluster.DrainCommand(node, 4*time.Second))
	d.admitted(ctx, fix)
	d.quietly(ctx, "oc wait poddisruptionbudget shop --for=condition=DisruptionAllowed --timeout=2m")
	d.admitted(ctx, localcluster.DrainCommand(node, localcluster.DrainAttempt))
	d.admitted(ctx, "oc adm uncordon "+node)
	time.Sleep(noticePeriod)
	d.admitted(ctx, "oc adm upgrade --to 4.19.7")
}

// sticks shows a drain that a disruption budget must refuse.
func (d *demo) sticks(ctx context.Context, line string) {
	result := d.show(ctx, line)
	if d.err != nil {
		return
	}
	if result.Code == 0 || !strings.Contains(result.Stderr, "disruption budget") {
		d.err = errors.New("no budget refused: " + line)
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
