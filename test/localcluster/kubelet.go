package localcluster

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// PodStateAnnotation asks for a pod to be other than Running and Ready once it has a node.
// It can be set in a template, or changed on a pod.
const PodStateAnnotation = "localcluster.upgradeguard.io/state"

// The values of PodStateAnnotation.
const (
	PodUnready   = "Unready"   // running, but failing its readiness probe
	PodPending   = "Pending"   // never started, as when its image cannot be pulled
	PodSucceeded = "Succeeded" // finished
)

// kubelets stands in for the kubelet of every node.
type kubelets struct {
	client.Client
	uncached client.Reader
}

func newKubelets(server *rest.Config) (manager.Runnable, error) {
	m, err := manager.New(server, manager.Options{
		Metrics:    metricsserver.Options{BindAddress: "0"},
		Controller: config.Controller{SkipNameValidation: new(true)}, // One process may run several clusters.
	})
	if err != nil {
		return nil, err
	}
	k := kubelets{Client: m.GetClient(), uncached: m.GetAPIReader()}
	return m, errors.Join(
		builder.ControllerManagedBy(m).For(&corev1.Node{}).Complete(reconcile.AsReconciler(k, objectReconciler[*corev1.Node](k.openNode))),
		builder.ControllerManagedBy(m).For(&corev1.Pod{}).Complete(reconcile.AsReconciler(k, objectReconciler[*corev1.Pod](k.runPod))),
	)
}

// objectReconciler makes a reconciler of a function, which is called again if it fails.
type objectReconciler[O client.Object] func(context.Context, O) error

func (f objectReconciler[O]) Reconcile(ctx context.Context, object O) (reconcile.Result, error) {
	return reconcile.Result{}, f(ctx, object)
}

// openNode gives a node room for pods. If the node is Ready, it lifts the taint that the API server puts on each new one.
func (k kubelets) openNode(ctx context.Context, node *corev1.Node) error {
	if len(node.Status.Allocatable) == 0 {
		node.Status.Capacity = corev1.ResourceList{
			corev1.ResourceCPU:    resource.MustParse("16"),
			corev1.ResourceMemory: resource.MustParse("64Gi"),
			corev1.ResourcePods:   resource.MustParse("250"),
		}
		node.Status.Allocatable = node.Status.Capacity
		return k.Status().Update(ctx, node)
	}
	ready := slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
	})
	taint := slices.IndexFunc(node.Spec.Taints, func(t corev1.Taint) bool { return t.Key == corev1.TaintNodeNotReady })
	if !ready || taint < 0 {
		return nil
	}
	node.Spec.Taints = slices.Delete(node.Spec.Taints, taint, taint+1)
	return k.Update(ctx, node)
}

// runPod reports a pod that has a node as being in the state that it asks for, and finishes its deletion.
func (k kubelets) runPod(ctx context.Context, pod *corev1.Pod) error {
	if pod.Spec.NodeName == "" {
		return nil
	}
	if pod.DeletionTimestamp != nil {
		return k.finishDeletion(ctx, pod)
	}
	phase := corev1.PodRunning
	ready := corev1.ConditionFalse
	switch pod.Annotations[PodStateAnnotation] {
	case PodUnready:
		// The pod runs, and is not ready.
	case PodPending:
		phase = corev1.PodPending
	case PodSucceeded:
		phase = corev1.PodSucceeded
	default:
		ready = corev1.ConditionTrue
	}
	status := &pod.Status
	isReadiness := func(c corev1.PodCondition) bool { return c.Type == corev1.PodReady }
	readiness := slices.IndexFunc(status.Conditions, isReadiness)
	if status.Phase == phase && readiness >= 0 && status.Conditions[readiness].Status == ready {
		return nil
	}
	status.Phase = phase
	status.Conditions = slices.DeleteFunc(status.Conditions, isReadiness)
	status.Conditions = append(status.Conditions, corev1.PodCondition{
		Type:               corev1.PodReady,
		Status:             ready,
		LastTransitionTime: metav1.Now(),
	})
	status.ContainerStatuses = nil
	for _, container := range pod.Spec.Containers {
		reported := corev1.ContainerStatus{Name: container.Name, Image: container.Image, Ready: ready == corev1.ConditionTrue}
		if phase == corev1.PodRunning {
			reported.State.Running = &corev1.ContainerStateRunning{StartedAt: metav1.Now()}
		}
		status.ContainerStatuses = append(status.ContainerStatuses, reported)
	}
	return k.Status().Update(ctx, pod)
}

// finishDeletion lets the disruption controller see an evicted pod terminate, as it would while real containers stop.
// Otherwise it takes a StatefulSet's next pod, which has the same name, for the evicted one, and holds the budget for two minutes.
func (k kubelets) finishDeletion(ctx context.Context, pod *corev1.Pod) error {
	var budgets policyv1.PodDisruptionBudgetList
	if err := k.uncached.List(ctx, &budgets, client.InNamespace(pod.Namespace)); err != nil {
		return err
	}
	inGracePeriod := time.Now().Before(pod.DeletionTimestamp.Time)
	for _, budget := range budgets.Items {
		if _, unseen := budget.Status.DisruptedPods[pod.Name]; unseen && inGracePeriod {
			return fmt.Errorf("budget %s has yet to see pod %s terminate", budget.Name, pod.Name)
		}
	}
	return client.IgnoreNotFound(k.Delete(ctx, pod, client.GracePeriodSeconds(0), client.Preconditions{UID: &pod.UID}))
}
