package main

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/test/localcluster"
)

const (
	// A stream of heartbeats, or of changes to pods, has this many writes, at 200 a second.
	streamWrites = 2000
	writeEvery   = time.Second / 200
	// settle is long enough for the guard to see the writes that were just made.
	settle = 2 * time.Second
)

// podBytes matches the API server's counts of the bytes of pods that it has sent, in lists and in the events of watches.
var podBytes = regexp.MustCompile(`(?m)^(?:` +
	`apiserver_response_sizes_sum\{.*resource="pods".*verb="LIST"|` +
	`apiserver_watch_events_sizes_sum\{.*(?:resource="pods"|kind="Pod")` +
	`).*\} (\S+)$`)

// replica is one run of the guard.
type replica struct {
	*subject
	guard  *localcluster.Guard
	stored *configv1.ClusterVersion
}

// startReplica returns once the guard is ready and has read every pod. On a busy machine it can turn ready first.
func (s *subject) startReplica(ctx context.Context) (*replica, error) {
	stored, err := s.ClusterVersion(ctx)
	if err != nil {
		return nil, err
	}
	guard, err := s.StartGuard(ctx, "--shutdown-delay=0")
	if err != nil {
		return nil, err
	}
	err = localcluster.Await(ctx, func() error {
		stale, err := guard.Metric(ctx, "upgrade_guard_view_stale")
		if err == nil && stale != 0 {
			return errors.New("the view is stale")
		}
		return err
	})
	return &replica{subject: s, guard: guard, stored: stored}, err
}

// measureServe starts the guard on healthy budgets, and puts it under each kind of load in turn.
func (s *subject) measureServe(ctx context.Context) error {
	r, err := s.startReplica(ctx)
	if err != nil {
		return err
	}
	defer r.guard.Stop()
	if err := r.changes(ctx); err != nil {
		return err
	}
	if err := s.setLimit(ctx, 0, s.breakable...); err != nil {
		return err
	}
	time.Sleep(settle)
	for _, measure := range []func(context.Context) error{r.verdicts, r.verdictsWhilePodsChange, r.heartbeats, r.memory} {
		if err := measure(ctx); err != nil {
			return err
		}
	}
	return s.setLimit(ctx, 1, s.breakable...)
}

func (r *replica) memory(context.Context) error {
	steady, err1 := residentMiB(r.guard.Process, "VmRSS")
	peak, err2 := residentMiB(r.guard.Process, "VmHWM")
	r.add("resident memory, steady, MiB", steady)
	r.add("resident memory, peak, MiB", peak)
	return errors.Join(err1, err2)
}

// measureRest starts the guard, lets it finish its first read, and then leaves the cluster alone.
func (s *subject) measureRest(ctx context.Context, idle time.Duration) error {
	r, err := s.startReplica(ctx)
	if err != nil {
		return err
	}
	defer r.guard.Stop()
	time.Sleep(settle)
	podsBefore, err1 := r.podBytesSent(ctx)
	before, err2 := r.counters(ctx)
	time.Sleep(idle)
	after, err3 := r.counters(ctx)
	podsAfter, err4 := r.podBytesSent(ctx)
	if err := errors.Join(err1, err2, err3, err4); err != nil {
		return err
	}
	if podsBefore == 0 {
		return errors.New("the API server's metrics do not show the pods that the guard read at its start")
	}
	r.add("pods read a minute at rest, KB", (podsAfter-podsBefore)/1000/idle.Minutes())
	r.add("CPU at rest, millicores", 1000*(after.cpuSeconds-before.cpuSeconds)/idle.Seconds())
	return nil
}

// podBytesSent returns how many bytes of pods the API server has sent to all its clients.
func (s *subject) podBytesSent(ctx context.Context) (float64, error) {
	metrics := s.Admin.Run(ctx, "oc get --raw /metrics")
	var total float64
	for _, series := range podBytes.FindAllStringSubmatch(metrics.Stdout, -1) {
		bytes, err := strconv.ParseFloat(series[1], 64)
		if err != nil {
			return 0, err
		}
		total += bytes
	}
	return total, metrics.Err()
}

// setLimit sets the maxUnavailable of budgets, and does the disruption controller's part.
func (s *subject) setLimit(ctx context.Context, maxUnavailable int32, budgets ...*policyv1.PodDisruptionBudget) error {
	for _, budget := range budgets {
		budget = budget.DeepCopy()
		patch := fmt.Appendf(nil, `{"spec":{"maxUnavailable":%d}}`, maxUnavailable)
		if err := s.Client.Patch(ctx, budget, client.RawPatch(types.MergePatchType, patch)); err != nil {
			return err
		}
		budget.Status.ObservedGeneration = budget.Generation
		budget.Status.DisruptionsAllowed = maxUnavailable
		budget.Status.DesiredHealthy = budget.Status.ExpectedPods - maxUnavailable
		if err := s.Client.Status().Update(ctx, budget); err != nil {
			return err
		}
	}
	return nil
}

func (r *replica) review(target string) []byte {
	return fixture.JSON(fixture.Review(r.stored, fixture.Requesting(fixture.To(target))))
}

// stream makes writes at a steady rate, as kubelets do, and returns how long that took.
func stream(writes int, write func(i int) error) (time.Duration, error) {
	var kubelets errgroup.Group
	kubelets.SetLimit(16)
	start := time.Now()
	for i := range writes {
		time.Sleep(time.Until(start.Add(time.Duration(i) * writeEvery)))
		kubelets.Go(func() error { return write(i) })
	}
	err := kubelets.Wait()
	return time.Since(start), err
}

func (r *replica) heartbeats(ctx context.Context) error {
	time.Sleep(settle)
	rested, err := r.counters(ctx)
	if err != nil {
		return err
	}
	beats := streamWrites / r.divisor
	took, err := stream(beats, func(i int) error {
		node := nodeNamed(r.objects.Nodes[i%len(r.objects.Nodes)].Name)
		patch := fmt.Appendf(nil, `{"status":{"conditions":[{"type":"Ready","lastHeartbeatTime":%q}]}}`, time.Now().Format(time.RFC3339))
		return r.Client.Status().Patch(ctx, node, client.RawPatch(types.StrategicMergePatchType, patch))
	})
	if err != nil {
		return err
	}
	time.Sleep(settle)
	after, err := r.counters(ctx)
	r.add("heartbeats sent a second", float64(beats)/took.Seconds())
	r.add("CPU meanwhile, millicores", 1000*(after.cpuSeconds-rested.cpuSeconds)/took.Seconds())
	r.add("snapshots built meanwhile", after.builds-rested.builds)
	r.add("statuses written meanwhile", after.writes-rested.writes)
	return err
}

type counters struct{ cpuSeconds, builds, writes float64 }

func (r *replica) counters(ctx context.Context) (counters, error) {
	cpuSeconds, err1 := r.guard.Metric(ctx, "process_cpu_seconds_total")
	builds, err2 := r.guard.Metric(ctx, snapshotBuilds)
	writes, err3 := r.guard.Metric(ctx, "upgrade_guard_status_writes_total")
	return counters{cpuSeconds: cpuSeconds, builds: builds, writes: writes}, errors.Join(err1, err2, err3)
}

// changes times each write until a verdict shows it.
func (r *replica) changes(ctx context.Context) error {
	review := r.review(admitted)
	patchNode := func(patch string) func() error {
		return func() error {
			return r.Client.Patch(ctx, nodeNamed("worker-0"), client.RawPatch(types.MergePatchType, []byte(patch)))
		}
	}
	for _, change := range []struct {
		name, rules string
		write       func() error
	}{
		{name: "a cordon", rules: "stalled-pool", write: patchNode(`{"spec":{"unschedulable":true}}`)},
		{name: "an uncordon", write: patchNode(`{"spec":{"unschedulable":false}}`)},
		{name: "a budget broken", rules: "blocked-drain", write: func() error { return r.setLimit(ctx, 0, r.breakable[0]) }},
		{name: "a budget fixed", write: func() error { return r.setLimit(ctx, 1, r.breakable[0]) }},
	} {
		start := time.Now()
		if err := change.write(); err != nil {
			return err
		}
		if err := localcluster.Await(ctx, func() error {
			response, err := r.guard.Ask(ctx, review)
			if err == nil && response.AuditAnnotations["rules"] != change.rules {
				err = fmt.Errorf("after %s, the verdict is still %v", change.name, response.AuditAnnotations)
			}
			return err
		}); err != nil {
			return err
		}
		r.add(change.name+", to the verdict, ms", time.Since(start).Seconds()*1000)
	}
	return nil
}

func nodeNamed(name string) *corev1.Node {
	return &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}}
}
