package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/test/localcluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
)

const (
	crowdedNamespace = "crowd"
	// bystander is a workload elsewhere. Its name sorts first, so that a denial has room for it beside the crowd's findings.
	bystander = "bystander/web"
)

// crowd fills one namespace in a way that is costly to judge. At the full size it uses every name that it does at the smaller one.
type crowd struct {
	name string
	fill func(size) []client.Object
}

var crowds = []crowd{
	{name: "2,000 budgets of one value over 10,000 pods", fill: overlapping(oneValue)},
	{name: "2,000 budgets of two values over 10,000 pods", fill: overlapping(twoValues)},
	{name: "2,000 `NotIn` budgets over 10,000 pods", fill: overlapping(notIn)},
	{name: "four selectors of 50,000 values", fill: longSelectors},
	{name: "250 budgets of 400 to 800 KB", fill: largeBudgets},
	{name: "250 pods of 400 to 800 KB", fill: largePods},
}

// These return the selector of the i-th budget. Each selects every pod of the crowd.

func oneValue(int) *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: map[string]string{"app": "web"}}
}

func twoValues(i int) *metav1.LabelSelector {
	return selecting(metav1.LabelSelectorOpIn, "web", fmt.Sprint("other-", i))
}

func notIn(i int) *metav1.LabelSelector {
	return selecting(metav1.LabelSelectorOpNotIn, fmt.Sprint("other-", i))
}

func selecting(operator metav1.LabelSelectorOperator, values ...string) *metav1.LabelSelector {
	return &metav1.LabelSelector{
		MatchExpressions: []metav1.LabelSelectorRequirement{{Key: "app", Operator: operator, Values: values}},
	}
}

func overlapping(selector func(i int) *metav1.LabelSelector) func(size) []client.Object {
	return func(size size) []client.Object {
		return append(crowdPods(size.of(1000)), crowdBudgets(size.of(200), selector)...)
	}
}

func longSelectors(size size) []client.Object {
	budgets := crowdBudgets(4, func(i int) *metav1.LabelSelector {
		values := make([]string, size.of(5000))
		for j := range values {
			values[j] = fmt.Sprintf("v%d-%d", i, j)
		}
		return selecting(metav1.LabelSelectorOpIn, values...)
	})
	return append(crowdPods(10), budgets...)
}

func largeBudgets(size size) []client.Object {
	budgets := crowdBudgets(size.of(25), func(i int) *metav1.LabelSelector {
		return selecting(metav1.LabelSelectorOpIn, filler(400_000+i%5*100_000)...)
	})
	return append(crowdPods(10), budgets...)
}

// largePods are large in their labels, which the guard has to read. It drops the rest of a pod's bulk anyway.
func largePods(size size) []client.Object {
	pods := crowdPods(size.of(25))
	for i, pod := range pods {
		// Each word counts twice, as a key and as its value.
		for _, word := range filler(200_000 + i%5*50_000) {
			pod.GetLabels()[word] = word
		}
	}
	return append(pods, crowdBudgets(1, oneValue)...)
}

// filler returns distinct words that are valid in labels, of that many bytes in all.
func filler(bytes int) []string {
	const wordBytes = 48
	words := make([]string, bytes/wordBytes)
	for i := range words {
		words[i] = fmt.Sprintf("%016x%016x%016x", rand.Uint64(), rand.Uint64(), rand.Uint64())
	}
	return words
}

// crowdPods returns pods that each have a label of their own, as a StatefulSet's do, so that no two share their labels.
func crowdPods(count int) []client.Object {
	nodeNames := make([]string, count)
	for i := range nodeNames {
		nodeNames[i] = fmt.Sprint("worker-", i%3)
	}
	ownLabel := fixture.EachPod(func(pod *corev1.Pod) { pod.Labels["instance"] = pod.Name })
	return fixture.New(current, fixture.Workload(crowdedNamespace+"/web", "", nodeNames, ownLabel)).Others
}

func crowdBudgets(count int, selector func(i int) *metav1.LabelSelector) []client.Object {
	c := fixture.New(current)
	for i := range count {
		name := fmt.Sprintf("%s/budget-%d", crowdedNamespace, i)
		selects := func(app *fixture.App) { app.Budget.Spec.Selector = selector(i) }
		fixture.OnlyBudget(fixture.Workload(name, "max=1", fixture.On("worker-0", "worker-1"), selects))(c)
	}
	return c.Others
}

// measure starts a cluster for the crowd, and grows the crowd from one size to the next.
func (c crowd) measure(ctx context.Context, rounds int, subjects ...*subject) (err error) {
	progress("Crowding a namespace with %s", c.name)
	local, err := localcluster.Start(ctx, localcluster.Options{})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, local.Stop()) }()
	objects := fixture.New(current,
		fixture.Offer(admitted, blocked),
		fixture.Policy(v1alpha1.UpgradePolicySpec{}),
		fixture.Workload(bystander, "max=1", fixture.On("worker-0", "worker-1")),
	)
	budget := objects.Others[len(objects.Others)-1].(*policyv1.PodDisruptionBudget)
	if err := local.Install(ctx, "enforce"); err != nil {
		return err
	}
	if err := local.Load(ctx, objects); err != nil {
		return err
	}
	for _, s := range subjects {
		crowded := &subject{Cluster: local, size: s.size, samples: s.samples}
		if err := local.Seed(ctx, c.fill(s.size)...); err != nil {
			return err
		}
		for range rounds {
			if err := crowded.measureCrowded(ctx, c.name, budget); err != nil {
				return err
			}
		}
	}
	return nil
}

// measureCrowded breaks and fixes the bystander's budget under a running guard, and times check in between.
func (s *subject) measureCrowded(ctx context.Context, name string, budget *policyv1.PodDisruptionBudget) error {
	r, err := s.startReplica(ctx)
	if err != nil {
		return err
	}
	defer r.guard.Stop()
	toBlock, err := r.timeBystander(ctx, budget, 0)
	if err != nil {
		return err
	}
	command := []string{s.Binary, "check", "--kubeconfig=" + s.Admin.Kubeconfig, "--to", blocked}
	check, err := costOf(ctx, s.Dir, command, exitBlocked)
	if err != nil {
		return err
	}
	toFix, err := r.timeBystander(ctx, budget, 1)
	if err != nil {
		return err
	}
	peak, err := residentMiB(r.guard.Process, "VmHWM")
	if err != nil {
		return err
	}
	s.add(name+": the guard's peak, MiB", peak)
	s.add(name+": a blocker elsewhere counts, ms", toBlock.Seconds()*1000)
	s.add(name+": a fix elsewhere counts, ms", toFix.Seconds()*1000)
	s.add(name+": `check`, CPU s", check.cpuSeconds)
	return nil
}

// timeBystander sets the maxUnavailable of the bystander's budget, and returns how long the verdict takes to follow.
// A pod of the crowd changes just before, so that the guard has that namespace to judge again too.
func (r *replica) timeBystander(ctx context.Context, budget *policyv1.PodDisruptionBudget, maxUnavailable int32) (time.Duration, error) {
	wantBlock := maxUnavailable == 0
	ready := corev1.ConditionTrue
	if wantBlock {
		ready = corev1.ConditionFalse
	}
	if err := r.setReady(ctx, client.ObjectKey{Namespace: crowdedNamespace, Name: "web-0"}, ready); err != nil {
		return 0, err
	}
	review := r.review(blocked)
	start := time.Now()
	if err := r.setLimit(ctx, maxUnavailable, budget); err != nil {
		return 0, err
	}
	err := localcluster.Await(ctx, func() error {
		response, err := r.guard.Ask(ctx, review)
		if err != nil {
			return err
		}
		if strings.Contains(response.Result.Message, bystander) != wantBlock {
			return fmt.Errorf("with maxUnavailable %d on %s, the answer is still %v", maxUnavailable, bystander, response)
		}
		return nil
	})
	return time.Since(start), err
}

func (s *subject) setReady(ctx context.Context, key client.ObjectKey, ready corev1.ConditionStatus) error {
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name}}
	patch := fmt.Appendf(nil, `{"status":{"conditions":[{"type":"Ready","status":%q}]}}`, ready)
	return s.Client.Status().Patch(ctx, pod, client.RawPatch(types.StrategicMergePatchType, patch))
}
