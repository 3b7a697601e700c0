package e2e

import (
	"fmt"
	"regexp"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
)

func TestAcknowledgeThenUpdate(t *testing.T) {
	e := guarded(t, "enforce", NotUpgradeable("AdminAckRequired", "Check your callers."), AdminGates(map[string]string{"ack-4.18-old-apis": "Check your callers."}, nil))
	denial := e.refused(e.Admin, "oc adm upgrade --to "+minor, `gate ack-4.18-old-apis says: "Check your callers."`)
	e.refused(e.Admin, "upgrade-guard check --to "+minor, "gate ack-4.18-old-apis")
	e.run(regexp.MustCompile(`oc patch configmap .*`).FindString(denial))
	e.awaitAdmission(minor)
	assert.Contains(t, e.run("oc adm upgrade --to "+minor), "but the cause has cleared")
}

func TestWindowsApplyToRequestsAndNotToAssessments(t *testing.T) {
	e := guarded(t, "enforce", Policy(noPolicy))
	zone, err := time.LoadLocation("Asia/Kolkata")
	e.ok(err)
	window := func(start time.Time) string {
		return fmt.Sprintf(`{"windows":[{"schedule":"%d %d * * *","duration":"2h","timeZone":"Asia/Kolkata"}]}`, start.In(zone).Minute(), start.In(zone).Hour())
	}
	opens := time.Now().Add(3 * time.Hour).Truncate(time.Minute).In(zone)
	e.setPolicy(window(opens))
	e.awaitDenial("Updates are next allowed at " + opens.Format(time.RFC3339))
	e.awaitCondition(v1alpha1.ConditionNextMinorAllowed, "NotNow")
	assert.Regexp(t, `NotNow +The request is outside the maintenance windows`, e.run("oc get upgradepolicy cluster"))
	e.run("upgrade-guard check")
	e.refused(e.Admin, "upgrade-guard check --to "+patch, "[maintenance-window]")
	e.run("upgrade-guard check --to " + patch + " --at " + opens.Format(time.RFC3339))

	e.setPolicy(window(time.Now().Add(-time.Hour)))
	e.awaitAdmission(minor)

	e.setPolicy(`{"freezes":[{"from":"2027-02-30T00:00:00Z","until":"2028-01-01T00:00:00Z"}]}`)
	assert.Contains(t, e.awaitCondition(v1alpha1.ConditionValid, "DoesNotParse").Conditions[0].Message, "spec.freezes[0].from")
	e.awaitDenial("[maintenance-window]")
	e.awaitAdmission(patch)
}

func TestForceIsOnTheRecordEvenRightAfterAPlainRequest(t *testing.T) {
	e := guarded(t, "enforce", Policy(noPolicy))
	e.run("oc adm upgrade --to " + patch)
	e.run(patching(`{"spec":{"desiredUpdate":{"force":true}}}`))
	e.awaitOutput("oc get upgradepolicy cluster -o jsonpath='{.status.recent[0].forced} {.status.recent[1].target}'", "true "+patch)
	e.awaitOutput("oc get events -n default", "The forced update to "+patch)
	assert.Contains(t, e.guard.Log(), `"forced":true`)
	events, err := e.AuditLog()
	e.ok(err)
	assert.Equal(t, "true", events[len(events)-1].Annotations["repair.clusterversion.upgradeguard.io/forced"])

	e.setPolicy(`{"forbidForce":true}`)
	e.awaitDenial("[forced-update]") // The patch inherits the stored force.
	e.run("oc adm upgrade --to " + minor)
}
