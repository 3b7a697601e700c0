package main

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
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
	requests       = 2000
	heartbeats     = 2000
	heartbeatEvery = time.Second / 200
	// settle lets what is under way land. Idle spans one round of the guard's checks of its watches.
	settle, idle = 2 * time.Second, time.Minute
)

var podListBytes = regexp.MustCompile(`(?m)^apiserver_response_sizes_sum\{.*resource="pods".*verb="LIST".*\} (\S+)$`)

// replica is one run of the guard.
type replica struct {
	*subject
	guard  *localcluster.Guard
	stored *configv1.ClusterVersion
}

// measureServe starts the guard on healthy budgets, breaks some, and at the end starts it again on those.
func (s *subject) measureServe(ctx context.Context) error {
	r := &replica{subject: s}
	var err error
	if r.stored, err = s.ClusterVersion(ctx); err != nil {
		return err
	}
	for _, measure := range []func(context.Context) error{r.rest, r.changes, r.verdicts, r.heartbeats, r.memory, r.restart} {
		if err := measure(ctx); err != nil {
			return err
		}
	}
	r.guard.Stop()
	return s.setLimit(ctx, 1, s.breakable...)
}

func (r *replica) start(ctx context.Context) (err error) {
	r.guard, err = r.StartGuard(ctx, "--shutdown-delay=0")
	return err
}

func (r *replica) restart(ctx context.Context) error {
	r.guard.Stop()
	start := time.Now()
	err := r.start(ctx)
	r.add("start to ready, s", time.Since(start).Seconds())
	return err
}

func (r *replica) memory(context.Context) error {
	steady, err1 := residentMiB(r.guard.Process, "VmRSS")
	peak, err2 := residentMiB(r.guard.Process, "VmHWM")
	r.add("resident memory, steady, MiB", steady)
	r.add("resident memory, peak, MiB", peak)
	return errors.Join(err1, err2)
}

// rest counts the pods from before the start, when the guard reads all that it later only polls every few minutes.
func (r *replica) rest(ctx context.Context) error {
	podsBefore, err := r.podBytesSent(ctx)
	if err := errors.Join(err, r.start(ctx)); err != nil {
		return err
	}
	time.Sleep(settle)
	before, err1 := r.counters(ctx)
	time.Sleep(idle)
	after, err2 := r.counters(ctx)
	podsAfter, err3 := r.podBytesSent(ctx)
	r.add("pods read in the first minute, with healthy budgets, KB", (podsAfter-podsBefore)/1000)
	r.add("CPU at rest, millicores", 1000*(after.cpuSeconds-before.cpuSeconds)/idle.Seconds())
	return errors.Join(err1, err2, err3)
}

// podBytesSent returns how much the API server has sent in answer to lists of pods.
func (s *subject) podBytesSent(ctx context.Context) (float64, error) {
	metrics := s.Admin.Run(ctx, "oc get --raw /metrics")
	var total float64
	for _, series := range podListBytes.FindAllStringSubmatch(metrics.Stdout, -1) {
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
		if err := s.Client.Patch(ctx, budget, client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"spec":{"maxUnavailable":%d}}`, maxUnavailable))); err != nil {
			return err
		}
		status := &budget.Status
		status.ObservedGeneration, status.DisruptionsAllowed, status.DesiredHealthy = budget.Generation, maxUnavailable, podsPerBudget-maxUnavailable
		if err := s.Client.Status().Update(ctx, budget); err != nil {
			return err
		}
	}
	return nil
}

func (r *replica) review(target string) []byte {
	return fixture.JSON(fixture.Review(r.stored, fixture.Requesting(fixture.To(target))))
}

// verdicts breaks budgets, and then times three reviews in turn on one connection.
func (r *replica) verdicts(ctx context.Context) error {
	if err := r.setLimit(ctx, 0, r.breakable...); err != nil {
		return err
	}
	time.Sleep(settle)
	reviews := []struct {
		body   []byte
		want   string
		micros []float64
	}{
		{body: fixture.JSON(fixture.Review(r.stored, func(*configv1.ClusterVersion) {})), want: `"allowed":true`},
		{body: r.review(admitted), want: `"rules":"blocked-drain","verdict":"warn"`},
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
	r.add("admitted verdict with warnings, times the baseline", median(reviews[1].micros)/baseline)
	r.add("blocked verdict, times the baseline", median(reviews[2].micros)/baseline)
	return nil
}

func (r *replica) heartbeats(ctx context.Context) error {
	time.Sleep(settle)
	rested, err := r.counters(ctx)
	if err != nil {
		return err
	}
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

// changes times each write until a verdict shows it.
func (r *replica) changes(ctx context.Context) error {
	review := r.review(admitted)
	patchNode := func(patch string) func() error {
		return func() error {
			return r.Client.Patch(ctx, named("worker-0"), client.RawPatch(types.MergePatchType, []byte(patch)))
		}
	}
	for _, change := range []struct {
		name, rules string
		write       func() error
	}{
		{"a cordon", "stalled-pool", patchNode(`{"spec":{"unschedulable":true}}`)},
		{"an uncordon", "", patchNode(`{"spec":{"unschedulable":false}}`)},
		{"a budget broken", "blocked-drain", func() error { return r.setLimit(ctx, 0, r.breakable[0]) }},
		{"a budget mended", "", func() error { return r.setLimit(ctx, 1, r.breakable[0]) }},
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

func named(node string) *corev1.Node { return &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: node}} }
