package record

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-logr/logr/funcr"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/apiclient/view"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/policy"
)

type fault int

const (
	healthy fault = iota
	down
	hung
	// losesAnswers carries out each write, and fails the call.
	losesAnswers
	refusesStatus
)

var errCall = errors.New("the call failed")

// apiServer holds a policy's entries and the Events, and the log of the recorders that write to it.
type apiServer struct {
	client.Client

	mu     sync.Mutex
	fault  fault
	calls  int
	recent []v1alpha1.Decision
	events []corev1.Event
	log    []string
}

func (s *apiServer) locked(do func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	do()
}

func (s *apiServer) call(ctx context.Context, do func() error) error {
	var current fault
	s.locked(func() {
		s.calls++
		current = s.fault
	})
	if current == hung {
		<-ctx.Done()
	}
	if current == hung || current == down {
		return errCall
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return do()
}

func (s *apiServer) answer() error {
	if s.fault == losesAnswers {
		return errCall
	}
	return nil
}

func (s *apiServer) Get(ctx context.Context, _ client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	return s.call(ctx, func() error {
		into.(*v1alpha1.UpgradePolicy).Status.Recent = slices.Clone(s.recent)
		return nil
	})
}

func (s *apiServer) Create(ctx context.Context, object client.Object, _ ...client.CreateOption) error {
	return s.call(ctx, func() error {
		if slices.ContainsFunc(s.events, func(e corev1.Event) bool { return e.Name == object.GetName() }) {
			return apierrors.NewAlreadyExists(corev1.Resource("events"), object.GetName())
		}
		s.events = append(s.events, *object.(*corev1.Event))
		return s.answer()
	})
}

type statusWriter struct {
	client.SubResourceWriter
	server *apiServer
}

func (s *apiServer) Status() client.SubResourceWriter { return statusWriter{server: s} }

func (w statusWriter) Update(ctx context.Context, object client.Object, _ ...client.SubResourceUpdateOption) error {
	return w.server.call(ctx, func() error {
		if w.server.fault == refusesStatus {
			return errCall
		}
		w.server.recent = object.(*v1alpha1.UpgradePolicy).Status.Recent
		return w.server.answer()
	})
}

// startRecorder returns a running recorder, and a function that stops it.
func (s *apiServer) startRecorder(t *testing.T) (r *Recorder, stop func()) {
	t.Helper()
	r = NewRecorder(view.New(nil, v1alpha1.Enforce, view.DefaultIntervals()), s)
	r.log = funcr.New(func(_, line string) { s.locked(func() { s.log = append(s.log, line) }) }, funcr.Options{})
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { assert.NoError(t, r.Start(ctx)) })
	stop = func() {
		cancel()
		running.Wait()
	}
	t.Cleanup(stop)
	return r, stop
}

func (s *apiServer) logged(words string) (count int) {
	s.locked(func() { count = strings.Count(strings.Join(s.log, "\n"), words) })
	return count
}

func (s *apiServer) requireHolds(t *testing.T, entries, events int) {
	t.Helper()
	synctest.Wait()
	s.locked(func() {
		require.Len(t, s.recent, entries)
		require.Len(t, s.events, events)
	})
}

func refusalNow(user string) v1alpha1.Decision {
	return v1alpha1.Decision{Time: metav1.Now(), User: user, Target: "4.19.7", Verdict: v1alpha1.Deny}
}

func TestAnOutageDelaysNoLogLineAndLosesOrDoublesNothing(t *testing.T) {
	for name, outage := range map[string]fault{
		"calls fail":          down,
		"calls hang":          hung,
		"responses are lost":  losesAnswers,
		"status updates fail": refusesStatus,
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := &apiServer{fault: outage}
				r, _ := s.startRecorder(t)
				time.Sleep(300 * time.Millisecond)
				r.Record(refusalNow("first"), false)
				r.Record(refusalNow("second"), false)
				r.RecordOverride("senior", policy.OverrideIn(fixture.Override("4.19.7", "all", "why")), time.Now())
				assert.Equal(t, 2, s.logged("Judged an update"))
				assert.Equal(t, 1, s.logged(`"user"="senior" "target"="4.19.7" "rules"="all" "overrideReason"="why"`))

				time.Sleep(20 * time.Minute)
				if outage == refusesStatus {
					s.requireHolds(t, 0, 3)
				}
				s.locked(func() { s.fault = healthy })
				time.Sleep(time.Minute)
				s.requireHolds(t, 2, 3)
				assert.Equal(t, 2, s.logged("Judged an update"))
			})
		})
	}
}

func TestRetriesAreSparseAndEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &apiServer{fault: down}
		r, _ := s.startRecorder(t)
		r.Record(refusalNow("admin"), false)
		time.Sleep(10 * giveUpAfter)
		assert.Equal(t, 1, s.logged("will try again"))
		assert.Equal(t, 1, s.logged("Gave up"))
		s.locked(func() { assert.Less(t, s.calls, 300) })
	})
}

func TestStoppingMakesALastAttempt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &apiServer{fault: down}
		r, stop := s.startRecorder(t)
		r.Record(refusalNow("admin"), false)
		synctest.Wait()
		s.locked(func() { s.fault = healthy })
		stop()
		s.requireHolds(t, 1, 1)
	})
}

func TestReplicasShareOneEntryAndOneEvent(t *testing.T) {
	for _, apart := range []time.Duration{0, 10 * time.Second} {
		t.Run(apart.String()+" apart", func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := &apiServer{}
				for range 2 {
					r, _ := s.startRecorder(t)
					r.Record(refusalNow("controller"), false)
					s.requireHolds(t, 1, 1)
					time.Sleep(apart)
				}
			})
		})
	}
}

func TestEntriesFromTheFutureHideNothing(t *testing.T) {
	for _, verdict := range []v1alpha1.Verdict{v1alpha1.Deny, v1alpha1.Warn} {
		for _, ahead := range []time.Duration{10 * time.Second, 1000 * time.Hour} {
			t.Run(string(verdict)+", "+ahead.String()+" ahead", func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					d := refusalNow("admin")
					d.Verdict = verdict
					d.OverrideReason = "why"
					future := d
					future.Time = metav1.NewTime(d.Time.Add(ahead))
					s := &apiServer{recent: slices.Repeat([]v1alpha1.Decision{future}, recentDecisions)}
					r, _ := s.startRecorder(t)
					r.Record(d, false)
					s.requireHolds(t, recentDecisions, 1)
					assert.True(t, s.recent[0].Time.Equal(&d.Time))
					assert.Nil(t, s.recent[0].Since)
					assert.Equal(t, 1, s.logged("Judged an update"))
				})
			})
		}
	}
}
