package rules

import (
	"fmt"
	"strings"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/update"
)

// The rule removed-apis finds the callers of APIs that the Kubernetes version of the target no longer serves.
// OpenShift asks for an admin acknowledgement, but does not name the callers.
// The rule only warns, because a tool that lists every API also counts as a caller.
//
// Kubernetes' own controllers are left out.
//
// Fields read:
//   - APIRequestCount: status.removedInRelease and status.last24h
var removedAPIs = Rule{
	Name:      "removed-apis",
	Exempts:   Objects,
	OnlyWarns: true,
	phases:    update.Requested | update.LaterHop,
	targets:   minorTargets,
	needs:     kinds{cluster.APIUseKind.Resource},
	cannotRun: withoutCurrentVersion,
	find:      findRemovedAPIs,
}

// RemovedAPIInUse is the reason of removed-apis.
const RemovedAPIInUse Reason = "RemovedAPIInUse"

// maxCallers limits the callers in one message. The cluster records this many callers for each node and hour.
const maxCallers = 10

func findRemovedAPIs(in Input) []Finding {
	var findings []Finding
	for _, api := range cluster.APIUseKind.In(in.Cluster.Listings) {
		if api == nil || api.RemovedIn <= in.Current.Minor().Kubernetes() || api.RemovedIn > in.Target.Minor().Kubernetes() {
			continue
		}
		findings = append(findings, Finding{
			Reason: RemovedAPIInUse,
			Message: fmt.Sprintf("Version %s does not serve the API %s, which is removed in Kubernetes %s. In the last 24 hours, the API was called by %s.",
				in.Target, api.Name, api.RemovedIn, listCallers(api.Callers)),
			Fix: Fix{{
				Text:    "Migrate each caller to a supported API version. You can ignore a caller that reads all resource types, such as a backup tool. To see the requests, run:",
				Command: text.Command("oc", "get", "apirequestcount/"+api.Name, "-o", "yaml"),
			}},
			Objects: []string{api.Name},
		})
	}
	return findings
}

func listCallers(callers []string) string {
	more := len(callers) - maxCallers
	switch {
	case len(callers) == 0:
		return "users that the cluster did not record"
	case more > 0:
		return fmt.Sprintf("%s and %d more", strings.Join(callers[:maxCallers], ", "), more)
	default:
		return strings.Join(callers, ", ")
	}
}
