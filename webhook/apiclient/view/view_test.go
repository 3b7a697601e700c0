package view_test

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/apiclient"
	"github.com/upgrade-guard/upgrade-guard/webhook/apiclient/view"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/drain"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/policy"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/rules"
)

// server is an API server in memory. The tests run on synctest's clock, so their minutes take no time.
type server struct {
	mu       sync.Mutex
	objects  []client.Object
	revision int
	// cached is the resourceVersion of each kind's last change, which is as far as its watch cache has come.
	cached  map[schema.GroupVersionKind]int
	watches map[*watch.RaceFreeFakeWatcher]*kind.Resource
	// listErrors fail the lists of a resource. With silent, watches bring nothing; with watchError, they are refused.
	listErrors map[string]error
	silent     bool
	watchError error
	// These count the calls for each resource.
	lists, watchCalls map[string]int
}

func selects(resource *kind.Resource, object client.Object) bool {
	return object.GetObjectKind().GroupVersionKind() == resource.GVK() && resource.Only.Matches(object)
}

func (s *server) List(ctx context.Context, resource *kind.Resource) (apiclient.List, error) {
	s.change(func() { s.lists[resource.Name()]++ })
	return s.Versions(ctx, resource)
}

func (s *server) Versions(_ context.Context, resource *kind.Resource) (apiclient.List, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.listErrors[resource.Name()]; err != nil {
		return apiclient.List{}, err
	}
	list := apiclient.List{ResourceVersion: strconv.Itoa(s.revision)}
	for _, object := range s.objects {
		if selects(resource, object) {
			item, _ := resource.Trim(object)
			list.Items = append(list.Items, item)
		}
	}
	return list, nil
}

func (s *server) CachedVersion(_ context.Context, resource *kind.Resource) (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return strconv.Itoa(max(s.cached[resource.GVK()], 1)), s.listErrors[resource.Name()]
}

func (s *server) Watch(_ context.Context, resource *kind.Resource, _ string) (watch.Interface, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.watchCalls[resource.Name()]++
	if s.watchError != nil {
		return nil, s.watchError
	}
	w := watch.NewRaceFreeFake()
	s.watches[w] = resource
	return w, nil
}

// bookmarkPods moves the pods' watch cache on, as etcd's progress reports do, and tells the watches.
func (s *server) bookmarkPods() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.revision++
	s.cached[drain.PodKind.GVK()] = s.revision
	for w, resource := range s.watches {
		if resource == drain.PodKind.Resource {
			w.Action(watch.Bookmark, &corev1.Pod{ObjectMeta: metav1.ObjectMeta{ResourceVersion: strconv.Itoa(s.revision)}})
		}
	}
}

func (s *server) change(edit func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	edit()
}

// put creates or replaces objects.
func (s *server) put(objects ...client.Object) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, object := range objects {
		object = object.DeepCopyObject().(client.Object)
		s.revision++
		object.SetResourceVersion(strconv.Itoa(s.revision))
		s.objects = append(slices.DeleteFunc(s.objects, func(o client.Object) bool {
			return kind.KeyOf(o) == kind.KeyOf(object) && o.GetObjectKind().GroupVersionKind() == object.GetObjectKind().GroupVersionKind()
		}), object)
		s.cached[object.GetObjectKind().GroupVersionKind()] = s.revision
		for w, resource := range s.watches {
			if selects(resource, object) && !s.silent {
				w.Modify(object)
			}
		}
	}
}

type rig struct {
	*server
	view *view.View
}

// start runs a view of the cluster for a second, after prepare has broken the server as it likes.
func start(t *testing.T, c *Cluster, prepare func(*server)) rig {
	t.Helper()
	s := &server{
		cached: map[schema.GroupVersionKind]int{}, watches: map[*watch.RaceFreeFakeWatcher]*kind.Resource{},
		listErrors: map[string]error{}, lists: map[string]int{}, watchCalls: map[string]int{},
	}
	s.put(c.Objects()...)
	prepare(s)
	v := view.New(s, v1alpha1.Enforce, view.DefaultIntervals())
	go func() { _ = v.Start(t.Context()) }()
	time.Sleep(time.Second)
	return rig{s, v}
}

func healthy(*server) {}

func (r rig) verdict() *policy.Verdict {
	time.Sleep(100 * time.Millisecond)
	pol, snapshot := r.view.View()
	return new(pol.Judge(New("4.18.20").Update(To("4.19.7")), snapshot, nil))
}

func cordonedMaster() client.Object {
	return New("4.18.20", Nodes("worker", 0), Nodes("master", 1, Roles("master"), Cordoned)).Nodes[0]
}

// ledger returns a PDB that blocks a minor update, and its pod.
func ledger() []client.Object {
	return New("4.18.20", Workload("shop/ledger", "min=1", On("worker-1"))).Others
}

func forbidden(resource string) error {
	return apierrors.NewForbidden(schema.GroupResource{Resource: resource}, "", errors.New("no"))
}

func TestAHealthyWatchBringsChangesAtOnceAndNeedsNoSecondList(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t, New("4.18.20"), healthy)
		require.NoError(t, r.view.Ready())
		require.Equal(t, v1alpha1.Allow, r.verdict().Outcome().Answer())
		builds, heartbeat := r.view.Builds(), New("4.18.20").Nodes[4]
		for range 600 {
			r.put(heartbeat)
			time.Sleep(time.Second)
			require.Equal(t, v1alpha1.Allow, r.verdict().Outcome().Answer())
		}
		assert.Equal(t, builds, r.view.Builds())
		r.put(cordonedMaster())
		assert.Equal(t, []string{"stalled-pool"}, r.verdict().Rules(policy.Refuses.Is))
		r.change(func() { assert.Equal(t, 1, r.lists["nodes"]) })
	})
}

func TestABrokenWatchDelaysAChangeByAtMostNinetySeconds(t *testing.T) {
	for name, breakWatches := range map[string]func(*server){
		"silent":    func(s *server) { s.silent = true },
		"throttled": func(s *server) { s.watchError = apierrors.NewTooManyRequests("later", 1) },
		"forbidden": func(s *server) { s.watchError = forbidden("nodes") },
		"reset":     func(s *server) { s.watchError = errors.New("connection reset by peer") },
	} {
		for _, after := range []time.Duration{0, 43 * time.Second, 10 * time.Minute} {
			t.Run(name+" after "+after.String(), func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					r := start(t, New("4.18.20"), breakWatches)
					time.Sleep(after)
					r.put(append(ledger(), cordonedMaster())...)
					time.Sleep(89 * time.Second)
					assert.Equal(t, []string{"stalled-pool", "blocked-drain"}, r.verdict().Rules(policy.Refuses.Is))
				})
			})
		}
	}
}

func TestAKindThatCannotBeReadGoesStaleAloneAndRecovers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t, New("4.18.20", Nodes("rhel", 1, RHEL)), healthy)
		r.change(func() { r.listErrors["machineconfigpools"] = errors.New("timed out") })
		time.Sleep(time.Minute)
		assert.False(t, r.view.IsStale(), "a short outage does not make the view stale")
		time.Sleep(30 * time.Second)
		verdict := r.verdict()
		assert.Equal(t, []string{"Not checked (unpooled-nodes, stalled-pool, blocked-drain): " +
			"the cached data is stale: upgrade-guard cannot read machineconfigpools: timed out."}, verdict.NotChecked.Sentences("Not checked"))
		assert.Equal(t, []string{"rhel-workers"}, verdict.Rules(policy.AnyEffect))
		assert.Equal(t, policy.Refuses, verdict.AwaitsData)

		r.change(func() { clear(r.listErrors) })
		time.Sleep(5 * time.Second)
		assert.Empty(t, r.verdict().NotChecked)
	})
}

func TestAPolicyThatWasNeverReadIsNotTreatedAsAbsent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t, New("4.18.20"), func(s *server) { s.listErrors["upgradepolicies"] = forbidden("upgradepolicies") })
		require.Error(t, r.view.Ready())
		time.Sleep(30 * time.Second)
		require.NoError(t, r.view.Ready())
		assert.Contains(t, r.verdict().NotChecked.Rules(), "allowed-versions")
		assert.Equal(t, policy.Refuses, r.verdict().AwaitsData)
	})
}

func TestNothingIsReadForADisabledRule(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var spec v1alpha1.UpgradePolicySpec
		for _, rule := range rules.Names() {
			if rule != rules.UnknownTarget.Name { // This rule cannot be disabled.
				spec.Rules = append(spec.Rules, v1alpha1.RuleSetting{Name: rule, Mode: v1alpha1.Disabled})
			}
		}
		r := start(t, New("4.18.20", Policy(spec), Pool("master", Paused)), healthy)
		require.NoError(t, r.view.Ready())
		assert.Equal(t, v1alpha1.Allow, r.verdict().Outcome().Answer())
		r.change(func() { assert.Zero(t, r.lists["nodes"]) })

		r.put(New("4.18.20", Policy(v1alpha1.UpgradePolicySpec{})).Policy)
		time.Sleep(time.Second)
		assert.Equal(t, []string{"stalled-pool"}, r.verdict().Rules(policy.Refuses.Is))
	})
}

func TestPodsThatDoNotChangeAreListedOnceAndStayCurrent(t *testing.T) {
	for name, eachMinute := range map[string]func(*server){"with bookmarks": (*server).bookmarkPods, "without bookmarks": healthy} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r := start(t, New("4.18.20", Workload("shop/web", "min=1", On("worker-0", "worker-1"))), healthy)
				for second := 1; second <= 600; second++ {
					time.Sleep(time.Second)
					require.False(t, r.view.IsStale(), "after %d s", second)
					if second%60 == 0 {
						eachMinute(r.server)
					}
				}
				r.change(func() { assert.Equal(t, 1, r.lists["pods"]) })
			})
		})
	}
}

func TestPodsThatCannotBeShownToBeCurrentGoStale(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t, New("4.18.20", Workload("shop/web", "min=1", On("worker-0", "worker-1"))), healthy)
		r.change(func() { r.listErrors["pods"] = errors.New("timed out") })
		time.Sleep(89 * time.Second)
		assert.Equal(t, policy.WaitsForData, r.verdict().Outcome())
	})
}

func TestPodsAreListedAgainWhenEtcdIsRestored(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		lone := Workload("shop/db", "min=1", On("worker-1"), Labelled(map[string]string{"cnpg.io/cluster": "db", "cnpg.io/instanceRole": "primary"}))
		standby := Workload("shop/standby", "", On("worker-2"), Labelled(map[string]string{"cnpg.io/cluster": "db", "cnpg.io/instanceRole": "replica"}))
		r := start(t, New("4.18.20", lone), healthy)
		var backup []client.Object
		var revision int
		r.change(func() { backup, revision = slices.Clone(r.objects), r.revision })
		r.put(New("4.18.20", standby).Others...)
		r.put(New("4.18.20").Nodes[0])
		require.Equal(t, policy.Passed, r.verdict().Outcome())

		r.change(func() { r.objects, r.revision, r.cached[drain.PodKind.GVK()] = backup, revision, revision })
		time.Sleep(89 * time.Second)
		assert.Equal(t, []string{"blocked-drain"}, r.verdict().Rules(policy.Refuses.Is))
	})
}

func TestAMissingPermissionIsRetriedRarelyAndRefusesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		web := Workload("shop/web", "min=1", On("worker-0", "worker-1"))
		r := start(t, New("4.18.20", web), func(s *server) { s.listErrors["pods"] = forbidden("pods") })
		require.NoError(t, r.view.Ready())
		time.Sleep(10 * time.Minute)
		verdict := r.verdict()
		assert.Equal(t, policy.NotChecked, verdict.Outcome())
		assert.Equal(t, []string{"Not checked (blocked-drain): upgrade-guard cannot read pods: pods is forbidden."}, verdict.NotChecked.Sentences("Not checked"))
		r.change(func() { assert.LessOrEqual(t, r.lists["pods"], 20) })

		r.change(func() { clear(r.listErrors) })
		time.Sleep(time.Minute)
		assert.Equal(t, policy.Passed, r.verdict().Outcome())
	})
}

func TestAWatchThatFailsBacksOff(t *testing.T) {
	for name, c := range map[string]struct {
		err      error
		maxCalls int
	}{
		"forbidden":        {forbidden("pods"), 20},
		"connection reset": {errors.New("connection reset by peer"), 60},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r := start(t, New("4.18.20"), func(s *server) { s.watchError = c.err })
				time.Sleep(10 * time.Minute)
				assert.False(t, r.view.IsStale())
				r.change(func() { assert.LessOrEqual(t, max(r.watchCalls["pods"], r.lists["pods"]), c.maxCalls) })
			})
		})
	}
}
