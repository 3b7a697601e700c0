package e2e

import (
	"regexp"
	"strings"
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	"github.com/stretchr/testify/assert"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
)

var applies = map[string]string{"client-side": "oc apply", "server-side": "oc apply --server-side --force-conflicts --field-manager=gitops"}

// manifest returns a file with the ClusterVersion as Git would hold it.
func (e *env) manifest(desiredUpdate, annotations string) string {
	e.t.Helper()
	return e.file([]byte("apiVersion: config.openshift.io/v1\nkind: ClusterVersion\nmetadata:\n name: version\n annotations:\n  team: platform\n" +
		annotations + "spec:\n clusterID: " + string(e.stored().Spec.ClusterID) + "\n desiredUpdate: " + desiredUpdate + "\n"))
}

// emergencyPatch goes round Git to a patch, and does the cluster-version operator's part.
func (e *env) emergencyPatch() {
	e.t.Helper()
	e.run("oc adm upgrade --to " + patch)
	c := &Cluster{Version: e.stored(), Now: time.Now().Add(25 * time.Hour)} // A fixture dates its history a day back.
	History(patch, configv1.CompletedUpdate)(c)
	e.ok(e.Client.Status().Update(e.t.Context(), c.Version))
}

func TestUpdatingFromGit(t *testing.T) {
	t.Parallel()
	for name, apply := range applies {
		t.Run(name, func(t *testing.T) {
			e := guarded(t, "enforce", stranded)
			controller, trusted := e.updater("controller"), e.updater("trusted", "upgrade-guard-override")
			sync := func(desiredUpdate, annotations string) string {
				return apply + " -f " + e.manifest(desiredUpdate, annotations)
			}

			e.runAs(controller, sync("{version: 4.18.20}", ""))
			e.runAs(controller, sync("{version: 4.18.20}", "  unrelated: change\n"))
			assert.EqualValues(t, 1, e.metric(`verdicts_total{verdict="warn"}`), "the same request is judged once")

			e.emergencyPatch()
			const askForCurrent = `In a manifest, set spec.desiredUpdate to {version: 4.18.22, image: "", force: false}.`
			e.refused(controller, sync("{version: 4.18.20}", ""), askForCurrent)
			assert.Contains(t, e.refused(controller, sync(`{version: 4.18.20, image: ""}`, ""), askForCurrent), "[downgrade]")

			e.refused(controller, sync("{version: 4.18.23}", ""), "Set image to the release image of 4.18.23.")
			e.runAs(controller, sync(`{version: 4.18.23, image: ""}`, ""))

			// The annotations are pasted from the denial into the manifest.
			const next = `{version: 4.19.7, image: ""}`
			_, annotations, _ := strings.Cut(e.refused(controller, sync(next, ""), "[unpooled-nodes]"), "under metadata.annotations:\n")
			annotations, _, _ = strings.Cut(annotations, "\n\n")
			annotations = strings.Replace(annotations, "...", "reviewed", 1) + "\n"
			e.refused(controller, sync(next, annotations), `The override in this request is ignored: user "controller" does not have permission to override`)
			assert.Contains(t, e.runAs(trusted, sync(next, annotations)), "The recorded reason is: reviewed")
			e.runAs(controller, sync(next, annotations))
		})
	}
}

func TestCheckForeseesWhatAnApplyMeets(t *testing.T) {
	e := guarded(t, "enforce", stranded, Policy(v1alpha1.UpgradePolicySpec{ForbidForce: true}),
		Stored(configv1.Update{Version: current, Image: Image(current), Force: true}))
	ruleName := regexp.MustCompile(`\[[a-z-]+\] `)
	for name, c := range map[string]struct {
		desiredUpdate string
		code          int
	}{
		"the stored request":                  {`{version: 4.18.20}`, 0},
		"a patch that keeps the stored image": {`{version: 4.18.22, force: false}`, 1},
		"a patch that keeps force":            {`{version: 4.18.22, image: ""}`, 1},
		"a patch that clears image and force": {`{version: 4.18.22, image: "", force: false}`, 0},
		"a blocked minor update":              {`{version: 4.19.7, image: "", force: false}`, 1},
	} {
		e.step(name, func(e *env) {
			file := e.manifest(c.desiredUpdate, "")
			checked := e.Admin.Run(e.t.Context(), "upgrade-guard check --request "+file)
			assert.Equal(e.t, c.code, checked.Code, checked.Output())
			for _, apply := range applies {
				applied := e.Admin.Run(e.t.Context(), apply+" --dry-run=server -f "+file)
				assert.Equal(e.t, c.code, applied.Code, applied.Output())
				assert.ElementsMatch(e.t, ruleName.FindAllString(applied.Output(), -1), ruleName.FindAllString(checked.Output(), -1), apply)
			}
		})
	}
}

func TestTheGuardsOwnManifestsDoNotDrift(t *testing.T) {
	t.Parallel()
	for name, apply := range applies {
		t.Run(name, func(t *testing.T) {
			e := bare(t)
			e.run(apply + " -k manifests/enforce && oc wait crd/upgradepolicies.upgradeguard.io --for=condition=Established")
			e.ok(e.Load(t.Context(), New(current)))
			e.awaitOutput(apply+" -f manifests/samples/upgradepolicy.yaml", "upgradepolicy.upgradeguard.io/cluster ")

			e.ok(e.Trust(t.Context(), e.CA()))
			e.run("oc annotate service upgrade-guard -n upgrade-guard service.beta.openshift.io/serving-cert-signed-by=the-ca")
			e.startGuard()
			e.awaitCondition(v1alpha1.ConditionFailurePolicyMatches, "AsExpected")

			for _, manifests := range []string{" -k manifests/enforce", " -f manifests/samples/upgradepolicy.yaml"} {
				assert.Empty(t, e.run(strings.Replace(apply, "apply", "diff", 1)+manifests))
				e.run(apply + manifests)
			}
			for _, entry := range e.webhooks() {
				assert.Equal(t, e.CA(), entry.ClientConfig.CABundle)
			}
		})
	}
}

func TestAnOverrideLeftInGitDoesNotCoverGoingBack(t *testing.T) {
	e := guarded(t, "enforce")
	sync := func(reason, furtherAnnotations string) string {
		return "oc apply -f " + e.manifest(`{version: 4.18.20, image: ""}`,
			"  upgradeguard.io/override: 4.18.20\n  upgradeguard.io/override-rules: all\n  upgradeguard.io/override-reason: "+reason+"\n"+furtherAnnotations)
	}
	e.run(sync("to get here", ""))
	e.emergencyPatch()
	for _, reason := range []string{"to get here", "rolling back on purpose"} {
		e.refused(e.Admin, sync(reason, ""), "is ignored: an override of a downgrade needs the annotation upgradeguard.io/override-from")
	}
	assert.Contains(t, e.run(sync("rolling back on purpose", "  upgradeguard.io/override-from: 4.18.22\n")), "[downgrade] OVERRIDDEN")
}
