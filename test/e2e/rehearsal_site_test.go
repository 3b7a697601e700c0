package e2e

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/test/localcluster"
)

// siteLabel ties a site's pods to its nodes.
const siteLabel = "site"

// site is a namespace with two nodes of its own, so that its drain meets no other workload.
// Its pods start on the first node, and the second takes their replacements.
type site struct {
	name      string
	workloads []client.Object
	budgets   []*policyv1.PodDisruptionBudget
	// pods is how many there will be.
	pods int
	// failing names the workload whose pods turn unready, if one does.
	failing      string
	syncFails    bool
	taintedSpare bool
	// nodeOptions changes the first and the second node.
	nodeOptions [2][]NodeOption
	// storage is created before the workloads, and webhooks after their pods have started.
	storage  []client.Object
	webhooks []client.Object
}

func newSite(name string, parts []part) *site {
	s := &site{name: name}
	for _, add := range parts {
		add(s)
	}
	return s
}

func (s *site) node() string { return s.name + "-0" }

// nodes adds the site's nodes to a fixture. The second is cordoned until the pods have been placed.
func (s *site) nodes(c *Cluster) {
	Nodes(s.name, 2, Label(siteLabel, s.name))(c)
	spare := c.Nodes[len(c.Nodes)-1]
	Cordoned(spare)
	for i, node := range c.Nodes[len(c.Nodes)-2:] {
		for _, option := range s.nodeOptions[i] {
			option(node)
		}
	}
	if s.taintedSpare {
		Tainted(siteLabel)(spare)
	}
}

// build creates the sites' workloads and budgets, and leaves them as if they had been running for an hour.
func (e *env) build(sites []*site) {
	e.t.Helper()
	ctx := e.t.Context()
	for _, s := range sites {
		e.ok(e.Client.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.name}}))
		// A budget that has never been counted refuses with a Retry-After, which oc obeys in silence for 100 seconds.
		if s.syncFails {
			e.createBudgets(s)
		}
		e.ok(e.Add(ctx, s.storage...))
		for _, workload := range s.workloads {
			e.ok(e.Client.Create(ctx, workload))
		}
	}
	for _, s := range sites {
		e.await(func() error { return e.podsStarted(s) })
		e.ok(e.Add(ctx, s.webhooks...))
		if s.failing != "" {
			pods := " pods -n " + s.name + " -l part=" + s.failing + " "
			e.run("oc annotate --overwrite" + pods + localcluster.PodStateAnnotation + "=" + localcluster.PodUnready)
			e.run("oc wait" + pods + "--for=condition=Ready=false --timeout=2m")
		}
	}
	e.run("oc adm uncordon -l " + siteLabel)
	for _, s := range sites {
		if s.syncFails {
			e.awaitOutput("oc get poddisruptionbudgets -o yaml -n "+s.name, policyv1.SyncFailedReason)
		} else {
			e.createBudgets(s) // After the pods, so that the first status is the final one.
		}
		for _, budget := range s.budgets {
			e.await(func() error { return e.backdate(budget) })
		}
	}
}

// createBudgets returns once the controller has counted their pods.
func (e *env) createBudgets(s *site) {
	e.t.Helper()
	for _, budget := range s.budgets {
		e.ok(e.Client.Create(e.t.Context(), budget))
		e.await(func() error {
			err := e.Client.Get(e.t.Context(), client.ObjectKeyFromObject(budget), budget)
			if err == nil && budget.Status.ObservedGeneration != budget.Generation {
				err = fmt.Errorf("budget %s/%s has no status yet", budget.Namespace, budget.Name)
			}
			return err
		})
	}
}

// podsStarted is nil once the kubelets have reported on all of a site's pods.
func (e *env) podsStarted(s *site) error {
	var pods corev1.PodList
	if err := e.Client.List(e.t.Context(), &pods, client.InNamespace(s.name)); err != nil {
		return err
	}
	started := slices.DeleteFunc(pods.Items, func(pod corev1.Pod) bool { return len(pod.Status.ContainerStatuses) == 0 })
	if len(started) != s.pods {
		return fmt.Errorf("%s has started %d of %d pods", s.name, len(started), s.pods)
	}
	return nil
}

// backdate spares the test the ten minutes that the guard gives a budget to settle. The rest of the status stays the controller's.
func (e *env) backdate(budget *policyv1.PodDisruptionBudget) error {
	if err := e.Client.Get(e.t.Context(), client.ObjectKeyFromObject(budget), budget); err != nil {
		return err
	}
	for i := range budget.Status.Conditions {
		budget.Status.Conditions[i].LastTransitionTime = metav1.NewTime(time.Now().Add(-time.Hour))
	}
	return e.Client.Status().Update(e.t.Context(), budget)
}

// podsOn returns the pods that a drain of the site's node has yet to evict.
func (e *env) podsOn(s *site) []types.UID {
	e.t.Helper()
	var pods corev1.PodList
	e.ok(e.Client.List(e.t.Context(), &pods, client.InNamespace(s.name), client.MatchingFields{"spec.nodeName": s.node()}))
	var uids []types.UID
	for _, pod := range pods.Items {
		if owner := metav1.GetControllerOf(&pod); pod.DeletionTimestamp == nil && (owner == nil || owner.Kind != "DaemonSet") {
			uids = append(uids, pod.UID)
		}
	}
	return uids
}
