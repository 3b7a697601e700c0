package rules

import (
	"fmt"
	"time"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/upgrade-guard/upgrade-guard/webhook/text"
	"github.com/upgrade-guard/upgrade-guard/webhook/update"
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
	if condition == nil || update.Pending(u.Stored) == nil {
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
