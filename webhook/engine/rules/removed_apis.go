package rules

import (
	"fmt"
	"strings"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/update"
)

// maxCallers is as many as the cluster keeps for one node and hour.
const maxCallers = 10

// removedAPIs finds the callers of APIs that the target's Kubernetes no longer serves. OpenShift asks for an
// acknowledgement, but names none of them. It only warns, since a tool that lists every API is counted too.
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

func findRemovedAPIs(in Input) []Finding {
	var findings []Finding
	for _, api := range cluster.APIUseKind.In(in.Cluster.Listings) {
		if api == nil || api.RemovedIn <= in.Current.Minor().Kubernetes() || api.RemovedIn > in.Target.Minor().Kubernetes() {
			continue
		}
		findings = append(findings, Finding{
			Message: fmt.Sprintf("%s does not serve %s, which Kubernetes %s removes. In the last day it was called by %s.",
				in.Target, api.Name, api.RemovedIn, listCallers(api.Callers)),
			Fix: Fix{{
				Text:    "move each caller to a version that stays; one that only lists every API needs no change. To see the calls:",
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
		return "users whom the cluster does not name"
	case more > 0:
		return fmt.Sprintf("%s and %d more", strings.Join(callers[:maxCallers], ", "), more)
	default:
		return strings.Join(callers, ", ")
	}
}
