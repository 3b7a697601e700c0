package e2e

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/nodes"
)

var ledger = Workload("shop/ledger", "min=1", On("worker-1"))

// add creates more objects of further kinds.
func (e *env) add(options ...Option) {
	e.t.Helper()
	e.ok(e.Add(e.t.Context(), New(current, options...).Others...))
}

func TestPDBChangesTakeEffectAtOnce(t *testing.T) {
	two := On("worker-0", "worker-2")
	e := guarded(t, "enforce", Workload("shop/web", "min=1", two))
	e.awaitAdmission(minor)

	e.add(ledger)
	e.awaitDenial("[blocked-drain] PodDisruptionBudget shop/ledger")
	e.refused(e.Admin, "upgrade-guard check --to "+minor, "MachineConfigPool worker will stop at the drain of 1 node (worker-1)")
	e.run("oc delete pod ledger-0 -n shop --force")
	e.awaitAdmission(minor)

	e.add(OnlyBudget(Workload("shop/all", "min=1", two, Labelled(map[string]string{"tier": "front"}))))
	e.awaitAdmission(minor)
	e.run("oc label pod web-1 -n shop tier=front")
	e.awaitDenial("shop/all and shop/web select the same")
}

func TestAWebhookThatIsDownBlocksUntilItIsUp(t *testing.T) {
	e := guarded(t, "enforce")
	e.add(Injector(false), Namespace("openshift-dns", nil))
	e.awaitDenial("Its Service mesh/injector has no ready endpoint")
	e.refused(e.Admin, "upgrade-guard check --to "+minor, "[blocking-webhook]")

	e.run(`oc patch endpointslice injector -n mesh --type=json -p '[{"op":"replace","path":"/endpoints/0/conditions/ready","value":true}]'`)
	e.awaitOutput(patching(request(minor), "--dry-run=server"), "Warning: [blocking-webhook]")

	e.run(`oc patch mutatingwebhookconfiguration injector --type=json -p '[{"op":"add","path":"/webhooks/0/namespaceSelector","value":{"matchLabels":{"mesh":"on"}}}]'`)
	e.awaitMetric(`standing_verdict{occasion="NextMinor",verdict="allow"}`, 1)
	e.run("oc label namespace openshift-dns mesh=on")
	e.awaitOutput(patching(request(minor), "--dry-run=server"), "can be created in namespace openshift-dns")
}

func TestAWebhookBehindAnExternalNameIsUnavailable(t *testing.T) {
	e := guarded(t, "enforce")
	e.add(Namespace("mesh", nil))
	e.run("oc create service externalname injector -n mesh --external-name localhost --tcp 443")
	configuration := New(current, Injector(false, Intercepts("UPDATE", "", "nodes"))).Others[0]
	e.ok(e.Client.Create(t.Context(), configuration))

	e.awaitOutput("oc adm cordon worker-0 --dry-run=server", `unsupported service type "ExternalName"`)
	e.awaitDenial("must respond before a Node object can be changed")
}

func TestVirtualMachinesAreReadOnceTheirAPIAppears(t *testing.T) {
	e := guarded(t, "enforce")
	assert.NotContains(t, e.run(patching(request(minor), "--dry-run=server")), "Warning")
	e.addStandInCRD("kubevirt.io", "VirtualMachineInstance", "virtualmachineinstances")
	machine := New(current, VirtualMachine("default/billing", "worker-2", "LiveMigrate", "DisksNotLiveMigratable")).Others[0]
	e.awaitOutput("oc create -f "+e.file(YAML(machine)), "created")
	e.awaitDenial("VM default/billing must be live migrated")
	e.refused(e.Admin, "upgrade-guard check --to "+minor, "default/billing")
}

func TestTheUpdateInProgressHasAnAssessment(t *testing.T) {
	e := guarded(t, "enforce", Partial(minor), Policy(noPolicy), Unhealthy("dns", "Degraded", "True", time.Minute, "restarting"))
	awaitUnderway := func(want string) {
		e.await(func() error {
			updates := e.policy().Status.Updates
			if len(updates) == 0 {
				return errors.New("no assessment yet")
			}
			last := updates[len(updates)-1]
			words := []string{fmt.Sprint(last.Type, " ", last.Target, " ", last.State, " ", last.Pools)}
			for _, finding := range last.Findings {
				words = append(words, fmt.Sprintf("%s:%t", finding.Rule, finding.Blocks))
			}
			if got := strings.Join(words, " "); got != want {
				return fmt.Errorf("the last verdict is %q", got)
			}
			return nil
		})
	}
	awaitUnderway("UpdateInProgress 4.19.7 progressing [{master 0 3 false} {worker 0 3 false}] unhealthy-operators:false")
	e.run(`oc patch machineconfigpool master --type=merge -p '{"spec":{"paused":true}}'`)
	e.add(ledger)
	awaitUnderway("UpdateInProgress 4.19.7 stuck [{master 0 3 true} {worker 0 3 false}] stalled-pool:true blocked-drain:false unhealthy-operators:false")
	e.awaitMetric(`update_state{state="stuck"}`, 1)
	assert.Regexp(t, `UPDATE .*\n.* stuck `, e.run("oc get upgradepolicy"))

	// The cluster completes, while the workers go on until they are paused.
	newer := Kubelet(KubeletOf(minor))
	e.ok(e.Load(t.Context(), New(current, History(minor, "Completed"), Policy(noPolicy), Nodes(nodes.MasterPool, 3, Roles("master"), newer), Nodes("worker", 3, Waiting))))
	awaitUnderway("UpdateInProgress 4.19.7 progressing [{master 3 3 false} {worker 0 3 false}] blocked-drain:false")
	e.run(`oc patch machineconfigpool worker --type=merge -p '{"spec":{"paused":true}}'`)
	awaitUnderway("UpdateInProgress 4.19.7 paused [{master 3 3 false} {worker 0 3 true}] blocked-drain:false")
}
