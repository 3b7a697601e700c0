package e2e

import (
	"regexp"
	"strings"
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/test/localcluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/nodes"
	"github.com/upgrade-guard/upgrade-guard/webhook/update"
)

// operators plays the cluster-version and machine-config operators.
type operators struct {
	*env
	// kubelets has the releases that each pool's nodes have run, in order.
	kubelets map[string][]string
}

// gatesOf has the admin gates that the real releases ship.
var gatesOf = map[string]string{
	"4.18": "ack-4.18-kube-1.32-api-removals-in-4.19", "4.19": "ack-4.19-admissionregistration-v1beta1-api-removals-in-4.20",
}

// report brings the gates and the offers up to date. The next minor is on offer only in its own channel.
func (o operators) report() {
	c := &Cluster{Version: o.stored(), Now: time.Now()}
	at := update.Current(c.Version).Minor()
	c.Version.Status.AvailableUpdates, c.Version.Status.Conditions = nil, nil
	if Offer(at.String() + ".30")(c); c.Version.Spec.Channel == "stable-"+at.Next().String() {
		Offer(at.Next().String()+".3", at.Next().String()+".9")(c)
	}
	if gate := gatesOf[at.String()]; gate != "" {
		o.run(`oc patch configmap admin-gates -n openshift-config-managed -p '{"data":{"` + gate + `":"Check your callers."}}'`)
		if !strings.Contains(o.run("oc get configmap admin-acks -n openshift-config -o yaml"), gate) {
			NotUpgradeable("AdminAckRequired", "Check your callers.")(c)
		}
	}
	o.ok(o.Client.Status().Update(o.t.Context(), c.Version))
}

// advance takes one step: it begins the requested update, or completes it, or else updates the workers if they are not paused.
func (o operators) advance() {
	c := &Cluster{Version: o.stored(), Now: time.Now()}
	status := &c.Version.Status
	switch version := c.Version.Spec.DesiredUpdate.Version; {
	case version != status.Desired.Version:
		History(version, configv1.PartialUpdate)(c)
	case status.History[0].State == configv1.PartialUpdate:
		status.History[0].State = configv1.CompletedUpdate
		o.reboot("master", version)
		o.setPoolStatus("worker")
	case o.run("oc get machineconfigpool worker -o jsonpath={.spec.paused}") != "true":
		o.reboot("worker", version)
	}
	o.ok(o.Client.Status().Update(o.t.Context(), c.Version))
}

func (o operators) reboot(pool, version string) {
	var listed corev1.NodeList
	o.ok(o.Client.List(o.t.Context(), &listed, client.HasLabels{nodes.RolePrefix + pool}))
	for _, node := range listed.Items {
		Kubelet(KubeletOf(version))(&node)
		o.ok(o.Client.Status().Update(o.t.Context(), &node))
	}
	o.kubelets[pool] = append(o.kubelets[pool], version)
	o.setPoolStatus(pool, Updated)
}

func (o operators) setPoolStatus(name string, options ...PoolOption) {
	pool := &mcfgv1.MachineConfigPool{}
	o.ok(o.Client.Get(o.t.Context(), client.ObjectKey{Name: name}, pool))
	pool.Status.Conditions = nil
	for _, option := range options {
		option(pool)
	}
	o.ok(o.Client.Status().Update(o.t.Context(), pool))
}

func TestThePrintedPlanLeadsFrom416To420(t *testing.T) {
	e := bare(t, localcluster.Options{})
	if !e.HasOC() {
		t.Skip("kubectl has no adm upgrade")
	}
	e.install("enforce", New("4.16.9", Channel("stable-4.16"), Pool("worker", Updated), AdminGates(nil, nil)))
	e.guard = e.startGuard()
	o := operators{e, map[string][]string{}}

	var upcoming []string
	for _, line := range regexp.MustCompile(`(?m)^ +((?:oc|upgrade-guard) .*)$`).FindAllStringSubmatch(e.run("upgrade-guard plan --to 4.20"), -1) {
		upcoming = append(upcoming, line[1])
	}
	for len(upcoming) > 0 {
		command := upcoming[0]
		upcoming = upcoming[1:]
		switch {
		case strings.HasPrefix(command, "oc adm upgrade channel "):
			for _, early := range upcoming {
				if strings.Contains(early, "| grep") {
					require.Error(t, e.Admin.Run(t.Context(), early).Err(), "it passes before its minor is on offer: %s", early)
				}
			}
			e.run(command)
			o.report()
		case strings.HasPrefix(command, "oc wait ") && !strings.HasSuffix(command, "--timeout=10m"):
			require.Error(t, e.Admin.Run(t.Context(), command+" --timeout=0").Err(), "it would not wait: %s", command)
			o.advance()
			e.run(command + " --timeout=0")
		case strings.HasPrefix(command, "oc adm upgrade --to"):
			e.awaitAdmission(update.Current(e.stored()).Minor().Next().String() + ".9") // The guard's view lags by a moment.
			e.run(command)
		default:
			e.run(command)
			o.report()
		}
	}
	assert.Equal(t, map[string][]string{"master": {"4.17.9", "4.18.9", "4.19.9", "4.20.9"}, "worker": {"4.18.9", "4.20.9"}}, o.kubelets)
}
