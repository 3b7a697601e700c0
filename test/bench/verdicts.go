package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"

	"github.com/upgrade-guard/upgrade-guard/test/fixture"
)

// quietTurns is how often each review is sent while nothing changes.
const quietTurns = 2000

const snapshotBuilds = "upgrade_guard_snapshot_builds_total"

// timedReview is a request, and how long each reply to it took.
type timedReview struct {
	name string
	body []byte
	// want is something that every reply must hold.
	want   string
	micros []float64
}

// timeReviews sends three reviews in turn on one connection, until done says so. The baseline changes nothing.
func (r *replica) timeReviews(ctx context.Context, done func(turns int) bool) (baseline *timedReview, verdicts []*timedReview, err error) {
	reviews := []*timedReview{
		{
			body: fixture.JSON(fixture.Review(r.stored, func(*configv1.ClusterVersion) {})),
			want: `"allowed":true`,
		},
		{
			name: "admitted verdict with warnings",
			body: r.review(admitted),
			want: `"verdict":"warn"`,
		},
		{
			name: "blocked verdict",
			body: r.review(blocked),
			want: "pool19-0",
		},
	}
	for turns := 0; turns == 0 || !done(turns); turns++ {
		for _, review := range reviews {
			start := time.Now()
			reply, err := r.guard.Post(ctx, review.body)
			review.micros = append(review.micros, float64(time.Since(start))/float64(time.Microsecond))
			if err != nil {
				return nil, nil, err
			}
			if !bytes.Contains(reply, []byte(review.want)) {
				return nil, nil, fmt.Errorf("the reply has no %s: %s", review.want, reply)
			}
		}
	}
	return reviews[0], reviews[1:], nil
}

func (r *replica) verdicts(ctx context.Context) error {
	baseline, verdicts, err := r.timeReviews(ctx, func(turns int) bool { return turns >= quietTurns/r.divisor })
	if err != nil {
		return err
	}
	r.add("baseline reply, µs", median(baseline.micros))
	for _, verdict := range verdicts {
		r.add(verdict.name+", times the baseline", median(verdict.micros)/median(baseline.micros))
	}
	return nil
}

// verdictsWhilePodsChange times the reviews while pods turn unready, one after another, and then ready again.
func (r *replica) verdictsWhilePodsChange(ctx context.Context) error {
	pods := make([]corev1.Pod, len(r.changing))
	for i, key := range r.changing {
		if err := r.Client.Get(ctx, key, &pods[i]); err != nil {
			return err
		}
	}
	buildsBefore, err := r.guard.Metric(ctx, snapshotBuilds)
	if err != nil {
		return err
	}
	var (
		kubelets errgroup.Group
		took     time.Duration
		finished atomic.Bool
	)
	kubelets.Go(func() (err error) {
		defer finished.Store(true)
		took, err = stream(2*len(pods), func(i int) error {
			if i < len(pods) {
				return r.Rewrite(ctx, unready(&pods[i]))
			}
			return r.Rewrite(ctx, &pods[i-len(pods)])
		})
		return err
	})
	baseline, verdicts, err := r.timeReviews(ctx, func(int) bool { return finished.Load() })
	if err := errors.Join(err, kubelets.Wait()); err != nil {
		return err
	}
	buildsAfter, err := r.guard.Metric(ctx, snapshotBuilds)
	if err != nil {
		return err
	}
	r.add("pods changed a second", float64(2*len(pods))/took.Seconds())
	r.add("snapshots built a second meanwhile", (buildsAfter-buildsBefore)/took.Seconds())
	for _, percent := range []int{50, 99} {
		when := fmt.Sprintf(" meanwhile, %dth percentile", percent)
		baselineMicros := percentile(baseline.micros, percent)
		r.add("baseline reply"+when+", µs", baselineMicros)
		for _, verdict := range verdicts {
			r.add(verdict.name+when+", times the baseline's", percentile(verdict.micros, percent)/baselineMicros)
		}
	}
	return nil
}

func unready(pod *corev1.Pod) *corev1.Pod {
	changed := pod.DeepCopy()
	for i, condition := range changed.Status.Conditions {
		if condition.Type == corev1.PodReady {
			changed.Status.Conditions[i].Status = corev1.ConditionFalse
		}
	}
	return changed
}
