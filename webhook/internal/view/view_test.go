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
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/internal/view"
	"github.com/upgrade-guard/upgrade-guard/webhook/policy"
	"github.com/upgrade-guard/upgrade-guard/webhook/rules"
)

// server is an API server in memory. The tests run on synctest's clock, so their minutes take no time.
type server struct {
	mu       sync.Mutex
	objects  []client.Object
	revision int
	watches  map[*watch.RaceFreeFakeWatcher]func(client.Object) bool
	// listErrors fail the lists of a resource. With silent, watches bring nothing; with watchError, they are refused.
	listErrors map[string]error
	silent     bool
	watchError error
	lists      map[string]int
}

func selects(kind *cluster.Resource, selection cluster.Selection) func(client.Object) bool {
	return func(o client.Object) bool {
		return o.GetObjectKind().GroupVersionKind() == kind.GVK() && selection.Matches(o)
	}
}

func (s *server) List(_ context.Context, kind *cluster.Resource, selection cluster.Selection) (items []cluster.Item, _ string, err error) {
	s.change(func() {
		s.lists[kind.GVR.Resource]++
		items, err = s.items(kind, selection)
	})
	return items, "1", err
}

func (s *server) Versions(_ context.Context, kind *cluster.Resource, selection cluster.Selection) (map[types.NamespacedName]string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	items, err := s.items(kind, selection)
	versions := map[types.NamespacedName]string{}
	for _, item := range items {
		versions[item.Key] = item.ResourceVersion
	}
	return versions, err
}

func (s *server) items(kind *cluster.Resource, selection cluster.Selection) (items []cluster.Item, err error) {
	for _, object := range s.objects {
		if selects(kind, selection)(object) {
			item, _ := kind.Trim(object)
			items = append(items, item)
		}
	}
	return items, s.listErrors[kind.GVR.Resource]
}

func (s *server) Watch(_ context.Context, kind *cluster.Resource, selection cluster.Selection, _ metav1.ListOptions) (watch.Interface, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.watchError != nil {
		return nil, s.watchError
	}
	w := watch.NewRaceFreeFake()
	s.watches[w] = selects(kind, selection)
	return w, nil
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
			return cluster.KeyOf(o) == cluster.KeyOf(object) && o.GetObjectKind().GroupVersionKind() == object.GetObjectKind().GroupVersionKind()
		}), object)
		for w, wanted := range s.watches {
			if wanted(object) && !s.silent {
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
	s := &server{watches: map[*watch.RaceFreeFakeWatcher]func(client.Object) bool{}, listErrors: map[string]error{}, lists: map[string]int{}}
	s.put(c.Objects()...)
	prepare(s)
	v := view.New(s, v1alpha1.Enforce)
	go func() { _ = v.Start(t.Context()) }()
	time.Sleep(time.Second)
	return rig{s, v}
}

func sound(*server) {}

func (r rig) verdict() *policy.Verdict {
	synctest.Wait()
	pol, snapshot := r.view.View()
	return new(pol.Judge(New("4.18.20").Update(To("4.19.7")), snapshot, nil))
}

func cordonedMaster() client.Object {
	return New("4.18.20", Nodes("worker", 0), Nodes("master", 1, Roles("master"), Cordoned)).Nodes[0]
}

func forbidden(resource string) error {
	return apierrors.NewForbidden(schema.GroupResource{Resource: resource}, "", errors.New("no"))
}

func TestASoundWatchBringsChangesAtOnceAndNeedsNoSecondList(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t, New("4.18.20"), sound)
		require.NoError(t, r.view.Ready())
		require.Equal(t, v1alpha1.Allow, r.verdict().Outcome())
		builds, heartbeat := r.view.Builds(), New("4.18.20").Nodes[4]
		for range 600 {
			r.put(heartbeat)
			time.Sleep(time.Second)
			require.Equal(t, v1alpha1.Allow, r.verdict().Outcome())
		}
		assert.Equal(t, builds, r.view.Builds())
		r.put(cordonedMaster())
		assert.Equal(t, []string{"stalled-pool"}, r.verdict().Rules(policy.Blocks))
		r.change(func() { assert.Equal(t, 1, r.lists["nodes"]) })
	})
}

func TestABrokenWatchIsMadeUpForWithinNinetySeconds(t *testing.T) {
	for name, breakWatches := range map[string]func(*server){
		"silent":    func(s *server) { s.silent = true },
		"throttled": func(s *server) { s.watchError = apierrors.NewTooManyRequests("later", 1) },
		"forbidden": func(s *server) { s.watchError = forbidden("nodes") },
		"reset":     func(s *server) { s.watchError = errors.New("connection reset by peer") },
	} {
		for _, after := range []time.Duration{0, 43 * time.Second, 10 * time.Minute} {
			synctest.Test(t, func(t *testing.T) {
				r := start(t, New("4.18.20"), breakWatches)
				time.Sleep(after)
				r.put(cordonedMaster())
				time.Sleep(90 * time.Second)
				assert.Equal(t, []string{"stalled-pool"}, r.verdict().Rules(policy.Blocks), "%s, after %s", name, after)
			})
		}
	}
}

func TestAKindThatCannotBeReadGoesStaleAloneAndRecovers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t, New("4.18.20", Nodes("rhel", 1, RHEL)), sound)
		r.change(func() { r.listErrors["machineconfigpools"] = errors.New("timed out") })
		time.Sleep(time.Minute)
		assert.False(t, r.view.IsStale(), "a short outage is ridden out")
		time.Sleep(30 * time.Second)
		verdict := r.verdict()
		assert.Equal(t, []string{"not checked (unpooled-nodes, stalled-pool, paused-pool): " +
			"the view is stale: upgrade-guard cannot read machineconfigpools: timed out."}, verdict.Notices())
		assert.Equal(t, []string{"rhel-workers"}, verdict.Rules())
		assert.Equal(t, policy.Blocks, verdict.Blind)

		r.change(func() { clear(r.listErrors) })
		time.Sleep(5 * time.Second)
		assert.Empty(t, r.verdict().Gaps)
	})
}

func TestAPolicyThatWasNeverReadIsNotTakenForNone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t, New("4.18.20"), func(s *server) { s.listErrors["upgradepolicies"] = forbidden("upgradepolicies") })
		require.Error(t, r.view.Ready())
		time.Sleep(30 * time.Second)
		require.NoError(t, r.view.Ready())
		assert.Contains(t, r.verdict().NotChecked(), "allowed-versions")
		assert.Equal(t, policy.Blocks, r.verdict().Blind)
	})
}

func TestNothingIsReadForADisabledRule(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var spec v1alpha1.UpgradePolicySpec
		for _, rule := range rules.All[1:] {
			spec.Rules = append(spec.Rules, v1alpha1.RuleSetting{Name: rule.Name, Mode: v1alpha1.Disabled})
		}
		r := start(t, New("4.18.20", Policy(spec), Pool("master", Paused)), sound)
		require.NoError(t, r.view.Ready())
		assert.Equal(t, v1alpha1.Allow, r.verdict().Outcome())
		r.change(func() { assert.Zero(t, r.lists["nodes"]) })

		r.put(New("4.18.20", Policy(v1alpha1.UpgradePolicySpec{})).Policy)
		time.Sleep(time.Second)
		assert.Equal(t, []string{"stalled-pool"}, r.verdict().Rules(policy.Blocks))
	})
}
