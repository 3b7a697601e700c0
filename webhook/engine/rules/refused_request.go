package rules

import (
	"fmt"
	"strings"
	"time"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/update"
)

const (
	// refusedRequest names a cause that no rule foresees. No policy has settings for it.
	refusedRequest = "refused-request"
	// refusalPeriod is how long a request may be refused. Some refusals clear in minutes, as when etcd is first backed up.
	refusalPeriod = 10 * time.Minute
)

// RefusedRequest finds that the cluster does not accept the stored request, whose target has that name.
func RefusedRequest(u update.Update, target string) (Finding, bool) {
	name := "ReleaseAccepted=False"
	condition := u.Condition(update.ReleaseAccepted, configv1.ConditionFalse)
	if invalid := u.Condition("Invalid", configv1.ConditionTrue); invalid != nil {
		name = "Invalid=True"
		condition = invalid
	}
	request := update.Pending(u.Stored)
	if condition == nil || request == nil || isOfAnotherRequest(condition.Message, request) {
		return Finding{}, false
	}
	since := condition.LastTransitionTime.UTC()
	finding := Finding{
		Rule:   refusedRequest,
		Blocks: u.At.Sub(since) >= refusalPeriod,
		Message: fmt.Sprintf("the cluster has not accepted the request for %s: it reports %s%s: %s",
			target, name, inBrackets(condition.Reason), text.Clip(sentence(messageOrNone(condition.Message)), maxMessageBytes/2)),
		Fix: Fix{{
			Text:    "resolve what it reports, and the update then starts by itself. Or withdraw the request:",
			Command: "oc adm upgrade --clear",
		}},
		Since: since,
	}
	finding.sanitize()
	return finding, true
}

// isOfAnotherRequest reports whether a refusal names a release, and not the requested one. It outlasts a request that has been corrected.
func isOfAnotherRequest(message string, request *configv1.Update) bool {
	names := func(key, value string) bool { return value != "" && strings.Contains(message, key+`="`+value+`"`) }
	return strings.Contains(message, ` image="`) && !names("version", request.Version) && !names("image", request.Image)
}
