package e2e

import (
	"encoding/json"
	"strings"
	"testing"

	configv1 "github.com/openshift/api/config/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
)

func TestThePreparingStepsChangeWhatTheNextPlanReads(t *testing.T) {
	e := bare(t)
	e.requireOC()
	e.ok(e.Load(t.Context(), New("4.18.47", Channel("stable-4.19"), Train().Publish)))
	crds := "-f " + text.Quote(strings.Join(e.CRDFiles(
		"config/v1/*/*_nodes-Default.crd.yaml", "operator/v1/*/*_cloudcredentials.crd.yaml", "machine/v1beta1/*/*_machinehealthchecks.crd.yaml"), ","))
	e.run("oc create --validate=false " + crds + " && oc wait --for=condition=Established " + crds + " && oc create namespace openshift-machine-api")
	// Releases from 4.19 on no longer accept v1, and the CRD is one of theirs.
	e.run(`oc patch crd nodes.config.openshift.io --type=json -p '[{"op":"add","path":"/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/cgroupMode/enum/-","value":"v1"}]'`)
	e.awaitOutput("oc apply --validate=false -f "+e.file(JSON(List{TypeMeta: New(current).List().TypeMeta, Items: New(current, CgroupMode("v1"), ManualCredentials(""),
		HealthCheck("compute", "Ready"), HealthCheck("gpu", "Ready"), HealthCheck("own", "Ready", "admin")).Others}))+" && echo applied", "applied")

	commands := func() []string {
		var plan struct{ Hops []struct{ Commands []string } }
		e.ok(json.Unmarshal([]byte(e.run("upgrade-guard plan --to 4.19 -o json")), &plan))
		return plan.Hops[0].Commands
	}
	first := commands()
	find := func(words string) string {
		for _, command := range first {
			if strings.Contains(command, words) {
				return command
			}
		}
		require.FailNow(t, "no command contains "+words, first)
		return ""
	}
	const pauses = `oc get machinehealthchecks -A -o jsonpath='{range .items[*]}{.metadata.name}={.metadata.annotations.cluster\.x-k8s\.io/paused};{end}'`

	for _, words := range []string{"clusterID", "paused=upgrade-guard", "paused=upgrade-guard", "cgroupMode", "upgradeable-to"} {
		e.run(find(words))
	}
	e.run(find("release extract") + " --help") // There is no registry, so oc only parses the flags.
	assert.Equal(t, "compute=upgrade-guard;gpu=upgrade-guard;own=admin;", e.run(pauses))
	again := commands()
	assert.NotRegexp(t, "paused=|cgroupMode|upgradeable-to", strings.Join(again, "\n"))
	e.run(again[len(again)-1])
	assert.Equal(t, "compute=;gpu=;own=admin;", e.run(pauses))

	e.run("oc annotate machinehealthchecks gpu -n openshift-machine-api cluster.x-k8s.io/paused=admin")
	e.refused(e.Admin, find("paused=upgrade-guard"), "--overwrite is false")
	e.ok(e.Load(t.Context(), New("4.18.47", func(c *Cluster) {
		c.Version.Spec.ClusterID = configv1.ClusterID("11111111-1111-4111-8111-111111111111")
	})))
	e.refused(e.Admin, find("clusterID"), "condition")
}
