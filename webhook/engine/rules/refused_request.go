package rules

import (
	"fmt"
	"strings"
	"time"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/update"
)

// The rule refused-request finds a stored request that the Cluster Version Operator does not accept.
// The operator tries the request again without end, so the update can start unattended when the cause clears.
//
// Fields read:
//   - ClusterVersion: spec.desiredUpdate, and the conditions ReleaseAccepted and Invalid
var refusedRequest = Rule{
	Name:    "refused-request",
	phases:  update.InProgress,
	targets: allTargets,
	find:    findRefusedRequest,
}

// These are the reasons of refused-request.
const (
	ReleaseNotAccepted Reason = "ReleaseNotAccepted"
	RequestInvalid     Reason = "RequestInvalid"
)

// refusalPeriod is how long a refusal may last before it counts as lasting.
// Some refusals clear within minutes, for example while etcd is being backed up.
const refusalPeriod = 10 * time.Minute

func findRefusedRequest(in Input) []Finding {
	reason, condition := RequestInvalid, in.Condition("Invalid", configv1.ConditionTrue)
	if condition == nil {
		reason, condition = ReleaseNotAccepted, in.Condition(update.ReleaseAccepted, configv1.ConditionFalse)
	}
	if in.Pending == nil || condition == nil || isAboutAnotherRequest(condition.Message, in.Pending.Request) {
		return nil
	}
	since := condition.LastTransitionTime.UTC()
	lasting := in.At.Sub(since) >= refusalPeriod
	return []Finding{{
		Reason:         reason,
		Certain:        lasting,
		BlocksProgress: lasting,
		Since:          since,
		Message: fmt.Sprintf("The cluster has not accepted the request for %s. It reports %s=%s%s: %s", in.Pending.Name(),
			condition.Type, condition.Status, inBrackets(condition.Reason), text.Clip(sentence(messageOrNone(condition.Message)), maxMessageBytes/2)),
		Fix: Fix{{
			Text:    "Resolve the problem that the cluster reports, and the update will start by itself. Or withdraw the request:",
			Command: "oc adm upgrade --clear",
		}},
	}}
}

// isAboutAnotherRequest reports whether a refusal names a release other than the requested release.
// The condition stays for a while after the admin has corrected the request.
func isAboutAnotherRequest(message string, request configv1.Update) bool {
	names := func(key, value string) bool { return value != "" && strings.Contains(message, key+`="`+value+`"`) }
	return strings.Contains(message, ` image="`) && !names("version", request.Version) && !names("image", request.Image)
}
