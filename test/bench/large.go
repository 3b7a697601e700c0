package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/test/localcluster"
)

const (
	// A large cluster gets this many changes, at 20 a second.
	largeChanges = 300
	changeEvery  = time.Second / 20

	namespacesPerWebhook = 20
)

// largeCluster is a cluster at one of Kubernetes' limits, which changes steadily.
type largeCluster struct {
	part, name string
	// fill returns the objects.
	fill func(size) *fixture.Cluster
	// change makes the i-th change.
	change func(ctx context.Context, s *subject, i int) error
	// rule is a rule that must refuse every minor update.
	rule string
}

var largeClusters = []largeCluster{
	{part: "churn", name: "150,000 StatefulSet pods", fill: withStatefulSets, change: changePod, rule: "kubelet-skew"},
	{part: "webhooks", name: "10,000 namespaces and 500 unavailable webhooks", fill: withWebhooks, change: changeNamespace, rule: "blocking-webhook"},
}

// withStatefulSets gives each pod a local volume.
func withStatefulSets(size size) *fixture.Cluster {
	c := withNodes(size.of(500))
	for i := range size.of(15_000 / podsPerBudget) {
		nodeNames := make([]string, podsPerBudget)
		for j := range nodeNames {
			nodeNames[j] = c.Nodes[(i*podsPerBudget+j)%len(c.Nodes)].Name
		}
		name := fmt.Sprintf("team-%d/database-%d", i/budgetsPerNamespace, i)
		fixture.Workload(name, "max=1", nodeNames, fixture.OwnedBy("apps/v1", "StatefulSet"), labelAsStatefulSet,
			fixture.Claiming, fixture.PodRequest(corev1.ResourceMemory, "128Mi"))(c)
	}
	for _, object := range c.Others {
		if pod, isPod := object.(*corev1.Pod); isPod {
			c.Others = append(c.Others, fixture.Volume(pod.Namespace, "data-"+pod.Name, corev1.LabelHostname, pod.Spec.NodeName))
		}
	}
	return c
}

// labelAsStatefulSet adds the labels that the StatefulSet controller adds, so that no two pods have the same labels.
func labelAsStatefulSet(app *fixture.App) {
	for i, pod := range app.Pods {
		pod.Labels[appsv1.StatefulSetPodNameLabel] = pod.Name
		pod.Labels[appsv1.PodIndexLabel] = strconv.Itoa(i)
		pod.Labels[appsv1.ControllerRevisionHashLabelKey] = app.Budget.Name + "-7c9d8f6b54"
	}
}

// changePod makes a pod unready, and with the next change ready again. Each pair of changes is in another namespace.
func changePod(ctx context.Context, s *subject, i int) error {
	const objectsPerNamespace = budgetsPerNamespace * (podsPerBudget + 1)
	objects := s.objects.Others
	for _, object := range objects[i/2*objectsPerNamespace%len(objects):] {
		if pod, isPod := object.(*corev1.Pod); isPod {
			if i%2 == 0 {
				pod = unready(pod)
			}
			return s.Rewrite(ctx, pod)
		}
	}
	return errors.New("there is no pod to change")
}

func withWebhooks(size size) *fixture.Cluster {
	c := withNodes(pools * 3)
	addUnavailableWebhooks(c, size.of(50))
	return c
}

// addUnavailableWebhooks adds webhooks and namespaces. No two namespaces have the same labels. Each webhook has its own
// selector, which selects nearly every namespace.
func addUnavailableWebhooks(c *fixture.Cluster, count int) {
	fixture.Namespace("openshift-dns", nil)(c)
	for i := range count * namespacesPerWebhook {
		fixture.Namespace(fmt.Sprint("team-", i), map[string]string{"owner": fmt.Sprint("owner-", i)})(c)
	}
	for i := range count {
		one := fixture.New(current, fixture.Injector(false, func(hook *admissionv1.MutatingWebhook) {
			hook.ClientConfig.Service.Namespace = fmt.Sprint("team-", i)
			hook.NamespaceSelector = &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
				{Key: corev1.LabelMetadataName, Operator: metav1.LabelSelectorOpNotIn, Values: []string{fmt.Sprint("team-", i)}},
				{Key: "skip-injection", Operator: metav1.LabelSelectorOpDoesNotExist},
			}}
		}))
		for _, object := range one.Others {
			if configuration, found := object.(*admissionv1.MutatingWebhookConfiguration); found {
				configuration.Name = fmt.Sprint("injector-", i)
				c.Others = append(c.Others, configuration)
			}
		}
	}
}

// changeNamespace changes which namespaces every webhook selects.
func changeNamespace(ctx context.Context, s *subject, i int) error {
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("team-", i/2%namespacesPerWebhook)}}
	patch := fmt.Appendf(nil, `{"metadata":{"labels":{"skip-injection":%s}}}`, []string{`"true"`, "null"}[i%2])
	return s.Client.Patch(ctx, namespace, client.RawPatch(types.MergePatchType, patch))
}

func (l largeCluster) measure(ctx context.Context, rounds int, subjects ...*subject) error {
	for _, s := range subjects {
		if err := l.measureAtSize(ctx, rounds, &subject{size: s.size, samples: s.samples}); err != nil {
			return err
		}
	}
	return nil
}

func (l largeCluster) measureAtSize(ctx context.Context, rounds int, s *subject) (err error) {
	progress("Loading %d%% of %s", s.of(10), l.name)
	if s.Cluster, err = localcluster.Start(ctx, localcluster.Options{}); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.Stop()) }()
	if err := s.Install(ctx, "enforce"); err != nil {
		return err
	}
	s.objects = l.fill(s.size)
	if err := s.Seed(ctx, s.objects.Objects()...); err != nil {
		return err
	}
	for range rounds {
		if err := l.measureGuard(ctx, s); err != nil {
			return err
		}
	}
	return nil
}

// measureGuard starts the guard, and then makes the changes. It asks for a verdict after every tenth change.
func (l largeCluster) measureGuard(ctx context.Context, s *subject) error {
	r, err := s.startReplica(ctx)
	if err != nil {
		return err
	}
	defer r.guard.Stop()
	time.Sleep(settle)
	before, err := r.counters(ctx)
	if err != nil {
		return err
	}
	var slowest time.Duration
	var reply []byte
	review := r.review(blocked)
	changes := largeChanges / s.divisor
	start := time.Now()
	for i := range changes {
		time.Sleep(time.Until(start.Add(time.Duration(i) * changeEvery)))
		if err := l.change(ctx, s, i); err != nil {
			return err
		}
		if i%10 != 0 {
			continue
		}
		asked := time.Now()
		if reply, err = r.guard.Post(ctx, review); err != nil {
			return err
		}
		slowest = max(slowest, time.Since(asked))
		if !bytes.Contains(reply, []byte("["+l.rule+"]")) {
			return fmt.Errorf("the reply does not name %s: %s", l.rule, reply)
		}
	}
	seconds := time.Since(start).Seconds()
	after, err1 := r.counters(ctx)
	peak, err2 := residentMiB(r.guard.Process, "VmHWM")
	s.add(l.name+": CPU to start, s", before.cpuSeconds)
	s.add(l.name+": changes a second", float64(changes)/seconds)
	s.add(l.name+": snapshots a second", (after.builds-before.builds)/seconds)
	s.add(l.name+": CPU meanwhile, millicores", 1000*(after.cpuSeconds-before.cpuSeconds)/seconds)
	s.add(l.name+": slowest verdict, ms", slowest.Seconds()*1000)
	s.add(l.name+": size of the reply, KB", float64(len(reply))/1000)
	s.add(l.name+": the guard's peak, MiB", peak)
	return errors.Join(err1, err2)
}
