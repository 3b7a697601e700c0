package report

import (
	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/plan"
	"github.com/upgrade-guard/upgrade-guard/webhook/kind"
	"github.com/upgrade-guard/upgrade-guard/webhook/policy"
)

type planJSON struct {
	commonJSON
	Hops     []hopJSON     `json:"hops"`
	Reboots  *rebootsJSON  `json:"reboots,omitempty"`
	Unmoved  []unmovedJSON `json:"unmoved"`
	FirstHop updateJSON    `json:"firstHop"`
}

type hopJSON struct {
	To           string        `json:"to"`
	UpdateFirst  []string      `json:"updateFirst"`
	MayPause     []string      `json:"mayPause"`
	BlockedBy    []string      `json:"blockedBy"`
	UpdateByHand []string      `json:"updateByHand"`
	Findings     []findingJSON `json:"findings"`
	Commands     []string      `json:"commands"`
	Steps        []stepJSON    `json:"steps"`
}

type stepJSON struct {
	Text     string   `json:"text"`
	Commands []string `json:"commands"`
}

type rebootsJSON struct {
	Planned    int `json:"planned"`
	AtEveryHop int `json:"atEveryHop"`
}

type unmovedJSON struct {
	Cause string   `json:"cause"`
	Nodes []string `json:"nodes"`
}

func (r *Plan) json() any {
	firstHop := verdictJSON(policy.Standing{Verdict: r.Route.Hops[0].Verdict})
	result := planJSON{
		commonJSON: common(r.Cluster, firstHop),
		Hops:       []hopJSON{},
		Unmoved:    []unmovedJSON{},
		FirstHop:   firstHop,
	}
	result.Notes = printable(r.notes())
	if result.Hosted {
		return result
	}
	for i := range r.Route.Hops {
		result.Hops = append(result.Hops, encodeHop(&r.Route.Hops[i]))
	}
	if r.Route.Coverage.Extent == kind.Whole {
		result.Reboots = &rebootsJSON{Planned: r.Route.Reboots, AtEveryHop: r.Route.RebootsAtEveryHop}
	}
	for _, set := range r.Route.Unmoved {
		result.Unmoved = append(result.Unmoved, unmovedJSON{Cause: unmovedCauses[set[0].OS].key, Nodes: allNames(set)})
	}
	return result
}

func encodeHop(hop *plan.Hop) hopJSON {
	encoded := hopJSON{
		To:           hop.To.String(),
		UpdateFirst:  printable(hop.UpdateFirst),
		MayPause:     printable(hop.MayPause),
		BlockedBy:    list(hop.Verdict.Blockers()),
		UpdateByHand: allNames(hop.ByHand),
		Findings:     findingsJSON(hop.Findings()),
	}
	for _, step := range hop.Steps {
		encoded.Commands = append(encoded.Commands, step.Commands...)
		encoded.Steps = append(encoded.Steps, stepJSON{Text: step.Text, Commands: list(step.Commands)})
	}
	return encoded
}
