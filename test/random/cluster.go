package random

import (
	"fmt"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	"github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/release"
)

var roles = []string{"master", "worker", "arbiter", "infra", "gpu"}

// faults each draw what some rules look at, for a cluster on a minor. A new rule needs one that gives it findings.
var faults = []func(*rapid.T, release.Minor) []fixture.Option{
	history, offers, gates, poolsAndNodes, poolConfigs, rollout, workloads, confinedPods, virtualMachines, operators, webhooks, apiCalls, addons, features,
}

// Cluster draws a cluster with any mix of faults, and no policy.
func Cluster(t *rapid.T) *fixture.Cluster {
	minor := later(release.Minor{X: 4, Y: 1}, rapid.IntRange(0, 26).Draw(t, "step"))
	var options []fixture.Option
	for _, draw := range aboutHalf(t, "fault", faults) { // With all of them at once, one block would hide the loss of another.
		options = append(options, draw(t, minor)...)
	}
	return fixture.New(minor.String()+".10", options...)
}

func history(t *rapid.T, minor release.Minor) []fixture.Option {
	return some(t, "history", []fixture.Option{
		fixture.Partial(minor.String() + ".12"), fixture.Partial(minor.Next().String() + ".3"), fixture.Stored(configv1.Update{Version: minor.String() + ".10", Force: true}),
	})
}

func offers(t *rapid.T, minor release.Minor) []fixture.Option {
	recommended := oneOf(t, "recommended", metav1.ConditionFalse, metav1.ConditionUnknown, metav1.ConditionTrue)
	return aboutHalf(t, "offer", []fixture.Option{
		fixture.Reports(configv1.RetrievedUpdates, configv1.ConditionTrue, "", ""), fixture.Offer(minor.String()+".20", minor.Next().String()+".1"),
		fixture.Conditional(minor.Next().String()+".0", recommended, "Risk", hostile), fixture.Conditional(minor.String()+".13", recommended, "Risk", hostile),
	})
}

func gates(t *rapid.T, minor release.Minor) []fixture.Option {
	gate := "ack-" + minor.String() + "-old-apis"
	return []fixture.Option{
		fixture.NotUpgradeable(oneOf(t, "reason", "AdminAckRequired", "UpdateInProgress", "MultipleReasons", "Reason"), hostile),
		fixture.AdminGates(map[string]string{gate: hostile}, map[string]string{gate: oneOf(t, "acknowledged", "", "true")}),
	}
}

func poolsAndNodes(t *rapid.T, minor release.Minor) []fixture.Option {
	options := oneOf(t, "lost pool", nil, nil, []fixture.Option{fixture.NoPool("worker")}, []fixture.Option{fixture.NoPool("master")})
	for _, name := range some(t, "pools", roles) {
		options = append(options, fixture.Pool(name, some(t, "pool", []fixture.PoolOption{
			fixture.Paused, fixture.Paused, fixture.Required, fixture.Degraded(hostile), fixture.Selects(fixture.In("invalid")),
			fixture.MaxUnavailable("2"), fixture.MaxUnavailable("50%"), fixture.MaxUnavailable(hostile),
		})...))
	}
	for i := range rapid.IntRange(0, 6).Draw(t, "groups") {
		kubelet := minor.Kubernetes() + release.Kubernetes(rapid.IntRange(-3, 1).Draw(t, "skew"))
		traits := append([]fixture.NodeOption{fixture.Roles(some(t, "roles", roles)...), fixture.Kubelet("v" + kubelet.String() + ".1")},
			some(t, "node", []fixture.NodeOption{
				fixture.Waiting, fixture.Draining(time.Hour), fixture.Architecture("arm64"), fixture.CordonedFor(time.Minute), fixture.Tainted("dedicated"),
				fixture.Cordoned, fixture.Updating, fixture.ScalingDown, fixture.RHEL, fixture.Windows, fixture.Kubelet(hostile),
				fixture.NotReady(time.Minute), fixture.NotReady(2 * time.Hour), fixture.MCO("state", "Degraded"),
				fixture.GPUDriver("drain-required"), fixture.SRIOV("Draining"), fixture.DrainTimedOut, fixture.OSBuild(hostile),
			})...)
		options = append(options, fixture.Nodes(fmt.Sprint("group", i), rapid.IntRange(1, 25).Draw(t, "nodes"), traits...))
	}
	return options
}

func poolConfigs(t *rapid.T, _ release.Minor) []fixture.Option {
	age := oneOf(t, "age", time.Minute, time.Hour)
	return append([]fixture.Option{fixture.Pool("worker", fixture.Selectable)}, some(t, "configs", []fixture.Option{
		fixture.KubeletConfig("max-pods", "worker", hostile), fixture.FailedRuntimeConfig("pids", "worker", hostile),
		fixture.Build("layered", "rendered-a", mcfgv1.MachineOSBuildFailed, age, hostile), fixture.DegradedFor("worker", age),
	})...)
}

// rollout draws workers that have yet to apply their pool's config.
func rollout(t *rapid.T, _ release.Minor) []fixture.Option {
	return some(t, "rollout", []fixture.Option{fixture.Nodes("waiting", 2, fixture.Waiting), fixture.Pool("worker", fixture.Selectable, fixture.Paused)})
}

func workloads(t *rapid.T, _ release.Minor) []fixture.Option {
	var options []fixture.Option
	for i := range rapid.IntRange(1, 4).Draw(t, "workloads") {
		name := fmt.Sprintf("%s/app%d", oneOf(t, "namespace", "shop", "bank"), i)
		nodes := rapid.SliceOfN(rapid.Custom(nodeName), 1, 3).Draw(t, "pods")
		options = append(options, fixture.Workload(name, oneOf(t, "limit", "min=1", "max=0", "max=1", "min=100%"), nodes, some(t, "workload", []fixture.AppOption{
			fixture.Labelled(map[string]string{"tier": "front"}), fixture.Unready, fixture.Since(time.Minute), fixture.Labelled(nil),
			fixture.Labelled(map[string]string{"cnpg.io/cluster": "ledger", "cnpg.io/instanceRole": "primary"}),
			fixture.OwnedBy("", ""), fixture.OwnedBy("apps/v1", "DaemonSet"), fixture.BudgetOwnedBy("example.com/v1", "Queue"),
			fixture.Selecting(corev1.LabelHostname, "worker-0"), fixture.BudgetOwnedBy("ceph.rook.io/v1", "CephCluster"),
			fixture.Labelled(map[string]string{"strimzi.io/kind": "Kafka"}),
			fixture.EachPod(func(pod *corev1.Pod) { pod.Spec.RestartPolicy = corev1.RestartPolicyNever }),
			func(app *fixture.App) { app.SyncFailure = hostile },
		})...))
	}
	return options
}

// confinedPods draws two pods on one node, whose volumes, size or webhook may prevent their replacement.
func confinedPods(t *rapid.T, _ release.Minor) []fixture.Option {
	node := nodeName(t)
	traits := some(t, "demands", []fixture.AppOption{fixture.Claiming, fixture.PodRequest("example.com/gpu", "1"), fixture.PodRequest(corev1.ResourceMemory, "48Gi")})
	return append(aboutHalf(t, "confinement", []fixture.Option{
		fixture.With(fixture.Volume("ops", "data-db-0", corev1.LabelHostname, node), fixture.Volume("ops", "data-db-1", corev1.LabelHostname, node)),
		fixture.Nodes("small", 1, fixture.Allocatable(corev1.ResourceMemory, "16Gi")),
		fixture.Nodes("accelerated", 1, fixture.Allocatable("example.com/gpu", "2")),
	}), fixture.Namespace("ops", map[string]string{"sized": "on"}), fixture.Workload("ops/db", "min=1", fixture.On(node, node), traits...))
}

func virtualMachines(t *rapid.T, _ release.Minor) []fixture.Option {
	return []fixture.Option{fixture.VirtualMachine("bank/mainframe", nodeName(t), oneOf(t, "strategy", "None", "LiveMigrate"), oneOf(t, "why", "Disks\n[downgrade]", ""))}
}

// nodeName may name a node that the cluster lacks.
func nodeName(t *rapid.T) string {
	return oneOf(t, "node", "worker-0", "worker-1", "group0-0", "master-0")
}

func operators(t *rapid.T, _ release.Minor) []fixture.Option {
	age := oneOf(t, "age", time.Hour, time.Minute, 20*time.Minute)
	return some(t, "operators", []fixture.Option{
		fixture.Unhealthy("etcd", configv1.OperatorAvailable, configv1.ConditionFalse, age, hostile),
		fixture.Unhealthy("machine-config", configv1.OperatorDegraded, configv1.ConditionTrue, age, hostile),
		fixture.Unhealthy("dns", configv1.OperatorAvailable, configv1.ConditionFalse, age, hostile),
		fixture.Objecting("storage", "Reason", hostile),
		fixture.Reports("Failing", configv1.ConditionTrue, "Reason", hostile),
		func(c *fixture.Cluster) {
			fixture.Stored(fixture.To(fixture.Mirrored("unknown")))(c)
			fixture.Reports("Invalid", configv1.ConditionTrue, "Reason", hostile)(c)
		},
	})
}

func webhooks(t *rapid.T, _ release.Minor) []fixture.Option {
	return []fixture.Option{
		fixture.Namespace("openshift-dns", map[string]string{"mesh": "on"}),
		fixture.APIService("v1.mesh.example.com", oneOf(t, "available", metav1.ConditionFalse, metav1.ConditionTrue), oneOf(t, "age", time.Hour, time.Minute)),
		fixture.Injector(rapid.Bool().Draw(t, "ready"), oneOf(t, "webhook",
			func(*admissionv1.MutatingWebhook) {},
			fixture.Aggregated,
			func(hook *admissionv1.MutatingWebhook) { hook.NamespaceSelector = fixture.In("sized", "on") },
			fixture.Intercepts(admissionv1.OperationAll, "*", "*/*"),
			func(hook *admissionv1.MutatingWebhook) { hook.NamespaceSelector = fixture.In("mesh", "on") },
			func(hook *admissionv1.MutatingWebhook) { hook.FailurePolicy = new(admissionv1.Ignore) },
		)),
	}
}

func apiCalls(t *rapid.T, minor release.Minor) []fixture.Option {
	removedIn := minor.Kubernetes() + release.Kubernetes(oneOf(t, "removed in", 1, 2, 0))
	callers := some(t, "callers", []string{"system:serviceaccount:shop:robot", hostile, "system:kube-controller-manager"})
	return []fixture.Option{fixture.Calls("flowschemas.v1beta3.flowcontrol.apiserver.k8s.io", removedIn.String(), callers...)}
}

func addons(t *rapid.T, minor release.Minor) []fixture.Option {
	limits := []string{minor.String(), `"` + minor.Next().String() + `"`, string(fixture.JSON(hostile))}
	return []fixture.Option{fixture.Addon("bank/array-csi.v1.6.0", some(t, "limits", limits)...)}
}

func features(t *rapid.T, _ release.Minor) []fixture.Option {
	return []fixture.Option{
		oneOf(t, "network", fixture.Network("OVNKubernetes", ""), fixture.Network("OpenShiftSDN", ""), fixture.Network("OVNKubernetes", "OVNKubernetes")),
		oneOf(t, "cgroup mode", fixture.CgroupMode("v2"), fixture.CgroupMode("v1"), fixture.CgroupMode("")),
	}
}

func later(minor release.Minor, steps int) release.Minor {
	for range steps {
		minor = minor.Next()
	}
	return minor
}
