package e2e

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/test/localcluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
)

func TestTheFixesForPoolsLetTheUpdateThroughWhenPasted(t *testing.T) {
	e := guarded(t, "enforce", stranded, Nodes("cp", 1, Roles("control-plane")),
		Pool("gpu"), Pool("storage", MaxUnavailable("some")), Nodes("disk", 1, Roles("storage")), Nodes("both", 1, Roles("gpu", "storage")),
		Nodes("forgotten", 2, Cordoned), Pool("master", Paused))
	commands := localcluster.PrintedCommands(e.refused(e.Admin, "oc adm upgrade --to "+minor, "[unpooled-nodes]"))
	fixes := commands[:len(commands)-1]
	assert.Len(t, fixes, 6)
	for _, fix := range fixes {
		e.run(fix)
	}
	e.awaitAnswer(answer.isClean)
	assert.NotContains(t, e.run("oc adm upgrade --to "+minor), "Warning")
	assert.Equal(t, minor, e.stored().Spec.DesiredUpdate.Version)
}

// The fixes that mend a fault have tests of their own. These only show it, or need an operator to take effect.
func TestTheOtherPrintedCommandsRunWhenPasted(t *testing.T) {
	e := bare(t)
	e.requireOC()
	for _, crd := range [][3]string{
		{"kubevirt.io", "VirtualMachine", "virtualmachines"}, {"kubevirt.io", "VirtualMachineInstance", "virtualmachineinstances"},
		{"postgresql.cnpg.io", "Cluster", "clusters"}, {"operators.coreos.com", "Subscription", "subscriptions"},
		{"machineconfiguration.openshift.io", "MachineConfig", "machineconfigs"}, {"example.com", "Queue", "queues"},
	} {
		e.addStandInCRD(crd[0], crd[1], crd[2])
	}
	e.ok(e.Install(t.Context(), "audit"))
	e.run("oc wait crd --all --for=condition=Established")
	e.ok(e.Load(t.Context(), New(current, offers, Partial(current), NotUpgradeable("Other", "an operator objects"),
		Conditional("4.19.8", "False", "NodesHang", "Nodes may hang."), Reports("RetrievedUpdates", "True", "", ""),
		Policy(v1alpha1.UpgradePolicySpec{AllowedVersions: new("<4.19"), Windows: []v1alpha1.Window{{Schedule: "0 0 29 2 *", Duration: "1s"}}}),
		Pool("gpu", Degraded("disk full")), Nodes("dead", 1, Roles("gpu"), NotReady(time.Hour)), Nodes("blip", 1, Roles("gpu"), NotReady(time.Minute)),
		Nodes("odd", 1, Kubelet("unknown")), Unhealthy("etcd", "Available", "False", time.Hour, "no quorum"),
		Addon("shop/array-csi.v1.6.0", "4.18"), Calls("flowschemas.v1beta3.flowcontrol.apiserver.k8s.io", "1.32", "robot"),
		Workload("shop/web", "max=1", On("worker-0", "worker-1"), Unready), OnlyBudget(Workload("shop/twin", "max=1", On("worker-0"), Labelled(map[string]string{"app": "web"}))),
		Workload("shop/queue", "min=1", On("worker-0"), BudgetOwnedBy("example.com/v1", "Queue")),
		Workload("shop/db", "min=1", On("worker-0"), Labelled(map[string]string{"cnpg.io/cluster": "db", "cnpg.io/instanceRole": "primary"})))))
	e.run("oc create -f " + e.file(YAML(New(current, VirtualMachine("shop/billing", "worker-2", "LiveMigrate", "DisksNotLiveMigratable")).Others[0])))
	e.run("oc create -n shop -f " + e.file([]byte(`---
{apiVersion: kubevirt.io/v1, kind: VirtualMachine, metadata: {name: billing}}
---
{apiVersion: postgresql.cnpg.io/v1, kind: Cluster, metadata: {name: db}, spec: {instances: 1}}
---
{apiVersion: example.com/v1, kind: Queue, metadata: {name: queue}}`)))
	e.add(Injector(false)) // Last, since no pod can be created from now on.
	e.run("oc create service clusterip injector -n mesh --tcp=443")

	paste := func(target string, rules ...string) {
		report := e.refused(e.Admin, "upgrade-guard check --to "+target, "BLOCKED")
		for _, rule := range rules {
			assert.Contains(t, report, "["+rule+"]")
		}
		commands := localcluster.PrintedCommands(report)
		slices.Sort(commands)
		for _, command := range slices.Compact(commands) {
			assert.NoError(t, e.Admin.Run(t.Context(), "KUBE_EDITOR=true "+command).Err(), command)
		}
	}
	paste("4.19.8", "allowed-versions", "unfinished-update", "not-upgradeable", "kubelet-skew", "stalled-pool", "blocked-drain",
		"unhealthy-operators", "blocking-webhook", "removed-apis", "incompatible-addons", "not-recommended", "maintenance-window")
	assert.Equal(t, `{"enablePDB":false,"instances":2}`, e.run("oc get clusters.postgresql.cnpg.io db -n shop -o jsonpath={.spec}"))
	assert.Contains(t, e.run("oc get virtualmachine billing -n shop -o yaml"), "evictionStrategy: LiveMigrateIfPossible")

	// Without these nodes, no workload is in the way any more.
	e.ok(e.Load(t.Context(), New(current, Nodes("worker", 0), Pool("worker", Updated), Nodes("pinned", 1, Kubelet("v1.29.7")), Reports("Failing", "True", "Other", "it failed"))))
	paste("4.20.0-rc.1", "minor-skip", "kubelet-skew", "unhealthy-operators", "pre-release")
}

// addStandInCRD adds a namespaced kind of another project, at version v1 and with any fields.
func (e *env) addStandInCRD(group, kind, plural string) {
	e.t.Helper()
	e.run("oc create -f " + e.file(fmt.Appendf(nil, `---
{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: %[3]s.%[1]s},
  spec: {group: %[1]s, scope: Namespaced, names: {kind: %[2]s, plural: %[3]s},
    versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`, group, kind, plural)))
}
