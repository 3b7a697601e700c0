package e2e

import (
	"regexp"
	"strings"
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/test/localcluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/nodes"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/update"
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

// report brings the gates and the offers up to date.
func (o operators) report() {
	c := &Cluster{Version: o.stored(), Now: time.Now()}
	c.Version.Status.Conditions = nil
	Train().Publish(c)
	if gate := gatesOf[update.Current(c.Version).Minor().String()]; gate != "" {
		o.run(`oc patch configmap admin-gates -n openshift-config-managed -p '{"data":{"` + gate + `":"Check your callers."}}'`)
		if !strings.Contains(o.run("oc get configmap admin-acks -n openshift-config -o yaml"), gate) {
			NotUpgradeable("AdminAckRequired", "Check your callers.")(c)
		}
	}
	o.ok(o.Client.Status().Update(o.t.Context(), c.Version))
}

// advance takes one step: it begins the requested update, or completes it, or else updates the workers.
func (o operators) advance() {
	c := &Cluster{Version: o.stored(), Now: time.Now()}
	status := &c.Version.Status
	version := c.Version.Spec.DesiredUpdate.Version
	switch {
	case version != status.Desired.Version:
		History(version, configv1.PartialUpdate)(c)
	case status.History[0].State == configv1.PartialUpdate:
		status.History[0].State = configv1.CompletedUpdate
		for _, pool := range []string{"master", "worker"} {
			o.run("oc patch machineconfigpool " + pool + ` --type=merge -p '{"spec":{"configuration":{"name":"rendered-` + version + `"}}}'`)
		}
		o.reboot("master", version)
	default:
		require.NotEqual(o.t, "true", o.run("oc get machineconfigpool worker -o jsonpath={.spec.paused}"), "the plan waits for a paused pool")
		o.reboot("worker", version)
	}
	o.ok(o.Client.Status().Update(o.t.Context(), c.Version))
}

func (o operators) reboot(pool, version string) {
	var listed corev1.NodeList
	o.ok(o.Client.List(o.t.Context(), &listed, client.HasLabels{nodes.RolePrefix + pool}))
	for _, node := range listed.Items {
		MCO("currentConfig", "rendered-"+version)(&node)
		MCO("desiredConfig", "rendered-"+version)(&node)
		o.ok(o.Client.Update(o.t.Context(), &node))
		Kubelet(KubeletOf(version))(&node)
		o.ok(o.Client.Status().Update(o.t.Context(), &node))
	}
	o.kubelets[pool] = append(o.kubelets[pool], version)
}

func TestThePrintedPlanLeadsFrom416To420(t *testing.T) {
	e := installed(t, "enforce", New("4.16.1", Channel("eus-4.16"), Train().Publish, AdminGates(nil, nil)))
	e.requireOC()
	e.guard = e.startGuard()
	o := operators{e, map[string][]string{}}

	plan := e.run("upgrade-guard plan --to 4.20 --graph " + text.Quote(Train().SaveIn(t.TempDir())))
	for _, line := range regexp.MustCompile(`(?m)^ +((?:oc|upgrade-guard|timeout) .*)$`).FindAllStringSubmatch(plan, -1) {
		command := line[1]
		switch {
		case strings.HasPrefix(command, "upgrade-guard status --wait 72h"):
			for e.Admin.Run(t.Context(), command+" --wait 0").Code == 3 {
				o.advance()
			}
			e.run(command + " " + shortIntervals)
		case strings.HasPrefix(command, "upgrade-guard status --wait"):
			e.run(command + " " + shortIntervals)
		case strings.HasPrefix(command, "oc debug"): // No kubelet runs the pod, so oc only prints it.
			assert.Regexp(t, `(?s)cluster-backup\.sh.*nodeName: master-0`, e.run(strings.Replace(command, " -- ", " -o yaml -- ", 1)))
		case strings.HasPrefix(command, "oc adm upgrade --to"):
			e.awaitAdmission(strings.TrimPrefix(command, "oc adm upgrade --to ")) // The guard's view lags by a moment.
			e.run(command)
		default:
			e.run(command)
		}
		o.report()
	}
	assert.Equal(t, map[string][]string{"master": {"4.16.9", "4.17.9", "4.18.47", "4.19.7", "4.20.2"}, "worker": {"4.18.47", "4.20.2"}}, o.kubelets)
}

func TestAWaitOutlastsTheAPIServer(t *testing.T) {
	e := bare(t)
	e.ok(e.Load(t.Context(), New(current, Stored(To(minor)))))
	o := operators{e, map[string][]string{}}
	timeUp := e.Admin.Run(t.Context(), "upgrade-guard status --wait 5s -o json")
	assert.Equal(t, 3, timeUp.Code)
	assert.Regexp(t, `^\{\n`, timeUp.Stdout)
	assert.Contains(t, timeUp.Stderr, "progressing: 4.19.7 is not accepted yet\n")

	log := e.file(nil)
	ended := make(chan localcluster.Result, 1)
	go func() { ended <- e.Admin.Run(t.Context(), "upgrade-guard status --wait 10m "+shortIntervals+" >"+log) }()
	e.awaitOutput("cat "+log, "is not accepted yet")
	e.ok(e.WithAPIServerDown(func() error {
		e.awaitOutput("cat "+log, "Cannot read the cluster. Trying again.")
		return nil
	}))
	e.awaitOutput("oc get clusterversion,machineconfigpool -o name", "worker")
	o.advance()
	o.advance()
	e.awaitOutput("cat "+log, "master 3/3, worker 0/3")
	o.advance()
	e.ok((<-ended).Err())
	assert.Contains(t, e.run("cat "+log), "Update from 4.18.20 to 4.19.7: complete")
}
