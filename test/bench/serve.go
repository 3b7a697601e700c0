package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/test/localcluster"
)

const (
	requests       = 2000
	heartbeats     = 2000
	heartbeatEvery = time.Second / 200
	// settle lets what is under way land. Idle spans one round of the guard's probes.
	settle, idle = 2 * time.Second, 10 * time.Second
)

// replica is one run of the guard.
type replica struct {
	*subject
	guard  *localcluster.Guard
	stored *configv1.ClusterVersion
}

func (s *subject) measureServe(ctx context.Context) error {
	stored, err := s.ClusterVersion(ctx)
	if err != nil {
		return err
	}
	start := time.Now()
	guard, err := s.StartGuard(ctx, "--shutdown-delay=0")
	if err != nil {
		return err
	}
	defer guard.Stop()
	s.add("start to ready, s", time.Since(start).Seconds())

	r := &replica{s, guard, stored}
	for _, measure := range []func(context.Context) error{r.verdicts, r.heartbeats, r.changes} {
		if err := measure(ctx); err != nil {
			return err
		}
	}
	steady, err1 := residentMiB(guard.Process, "VmRSS")
	peak, err2 := residentMiB(guard.Process, "VmHWM")
	s.add("resident memory, steady, MiB", steady)
	s.add("resident memory, peak, MiB", peak)
	return errors.Join(err1, err2)
}

func (r *replica) review(target string) []byte {
	return fixture.JSON(fixture.Review(r.stored, fixture.Requesting(fixture.To(target))))
}

// verdicts times three reviews in turn on one connection.
func (r *replica) verdicts(ctx context.Context) error {
	reviews := []struct {
		body   []byte
		want   string
		micros []float64
	}{
		{body: fixture.JSON(fixture.Review(r.stored, func(*configv1.ClusterVersion) {})), want: `"allowed":true`},
		{body: r.review(admitted), want: `"verdict":"allow"`},
		{body: r.review(blocked), want: "pool19-0"},
	}
	for range requests {
		for i := range reviews {
			review, start := &reviews[i], time.Now()
			reply, err := r.guard.Post(ctx, review.body)
			review.micros = append(review.micros, float64(time.Since(start))/float64(time.Microsecond))
			if err != nil || !strings.Contains(string(reply), review.want) {
				return errors.Join(err, fmt.Errorf("the reply has no %s: %s", review.want, reply))
			}
		}
	}
	baseline := median(reviews[0].micros)
	r.add("baseline reply, µs", baseline)
	r.add("admitted verdict, times the baseline", median(reviews[1].micros)/baseline)
	r.add("blocked verdict, times the baseline", median(reviews[2].micros)/baseline)
	return nil
}

func (r *replica) heartbeats(ctx context.Context) error {
	time.Sleep(settle)
	before, err := r.counters(ctx)
	if err != nil {
		return err
	}
	time.Sleep(idle)
	rested, err := r.counters(ctx)
	if err != nil {
		return err
	}
	r.add("CPU at rest, millicores", 1000*(rested.cpuSeconds-before.cpuSeconds)/idle.Seconds())

	var kubelets errgroup.Group
	kubelets.SetLimit(16)
	start := time.Now()
	for beat := range heartbeats {
		time.Sleep(time.Until(start.Add(time.Duration(beat) * heartbeatEvery)))
		node := named(r.objects.Nodes[beat%len(r.objects.Nodes)].Name)
		patch := fmt.Appendf(nil, `{"status":{"conditions":[{"type":"Ready","lastHeartbeatTime":%q}]}}`, time.Now().Format(time.RFC3339))
		kubelets.Go(func() error {
			return r.Client.Status().Patch(ctx, node, client.RawPatch(types.StrategicMergePatchType, patch))
		})
	}
	if err := kubelets.Wait(); err != nil {
		return err
	}
	elapsed := time.Since(start).Seconds()
	time.Sleep(settle)
	after, err := r.counters(ctx)
	r.add("heartbeats sent a second", heartbeats/elapsed)
	r.add("CPU meanwhile, millicores", 1000*(after.cpuSeconds-rested.cpuSeconds)/elapsed)
	r.add("snapshots built meanwhile", after.builds-rested.builds)
	r.add("statuses written meanwhile", after.writes-rested.writes)
	return err
}

type counters struct{ cpuSeconds, builds, writes float64 }

func (r *replica) counters(ctx context.Context) (counters, error) {
	cpuSeconds, err1 := r.guard.Metric(ctx, "process_cpu_seconds_total")
	builds, err2 := r.guard.Metric(ctx, "upgrade_guard_snapshot_builds_total")
	writes, err3 := r.guard.Metric(ctx, "upgrade_guard_status_writes_total")
	return counters{cpuSeconds, builds, writes}, errors.Join(err1, err2, err3)
}

// changes times a write to a node until a verdict shows it.
func (r *replica) changes(ctx context.Context) error {
	review := r.review(admitted)
	await := func(patch, rules string) error {
		if err := r.Client.Patch(ctx, named("worker-0"), client.RawPatch(types.MergePatchType, []byte(patch))); err != nil {
			return err
		}
		return localcluster.Await(ctx, func() error {
			response, err := r.guard.Ask(ctx, review)
			if err == nil && response.AuditAnnotations["rules"] != rules {
				err = fmt.Errorf("the verdict is still %v", response.AuditAnnotations)
			}
			return err
		})
	}
	for _, change := range []struct{ name, do, undo, rule string }{
		{"cordon", `{"spec":{"unschedulable":true}}`, `{"spec":{"unschedulable":false}}`, "stalled-pool"},
		{"relabel", `{"metadata":{"labels":{"node-role.kubernetes.io/worker":null}}}`, `{"metadata":{"labels":{"node-role.kubernetes.io/worker":""}}}`, "unpooled-nodes"},
	} {
		start := time.Now()
		err := await(change.do, change.rule)
		r.add(change.name+" to verdict, ms", time.Since(start).Seconds()*1000)
		if err := errors.Join(err, await(change.undo, "")); err != nil {
			return err
		}
	}
	return nil
}

func named(node string) *corev1.Node { return &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: node}} }
