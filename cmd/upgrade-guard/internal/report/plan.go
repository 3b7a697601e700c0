package report

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/plan"
	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/source"
	"github.com/upgrade-guard/upgrade-guard/webhook/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/policy"
	"github.com/upgrade-guard/upgrade-guard/webhook/release"
	"github.com/upgrade-guard/upgrade-guard/webhook/rules"
	"github.com/upgrade-guard/upgrade-guard/webhook/text"
)

const planCaveat = "this plan knows the release train, not the update graph. 'oc adm upgrade' shows whether each hop is offered when you get there"

// Plan is the answer of the plan command.
type Plan struct {
	Cluster *source.Cluster
	Route   *plan.Plan
	// Verdicts has today's verdict on each hop. Beyond the first, only rules that the earlier hops do not affect mean anything.
	Verdicts []policy.Verdict
}

var unmovedCauses = map[cluster.OS]struct{ key, phrase string }{
	cluster.CoreOS:  {"no-pool", "in no pool"},
	cluster.RHEL:    {"rhel", "on package-based RHEL"},
	cluster.Windows: {"windows", "on Windows"},
}

// Write writes the report.
func (p *Plan) Write(out io.Writer, format Format) error { return write(out, format, p) }

// Complete reports whether the nodes and pools that the route depends on are known, and the first hop was fully checked.
func (p *Plan) Complete() bool {
	return p.Cluster.Snapshot.Hosted || p.Route.Coverage.Extent == cluster.Whole && len(p.Verdicts[0].Gaps) == 0
}

// barredBy returns the rules that will block a later hop whatever the pools do.
func (p *Plan) barredBy(hop int) []string {
	return list(slices.DeleteFunc(p.Verdicts[hop].Rules(policy.Blocks), func(rule string) bool {
		return hop > 0 && rule != rules.AllowedVersions.Name && rule != rules.RHELWorkers.Name
	}))
}

func (p *Plan) notes() []string {
	notes := slices.Clone(p.Cluster.Notes)
	if why := p.Route.Coverage.Why; why != "" && !p.Cluster.Snapshot.Hosted {
		notes = append(notes, "when pools must catch up is not checked: "+why)
	} else if assumed := p.Route.Assumed; len(assumed) > 0 {
		notes = append(notes, "taken to be up to date: "+assumed.Describe("with no readable kubelet version"))
	}
	return append(notes, planCaveat)
}

func (p *Plan) writeText(w *writer) {
	first, hops := &p.Verdicts[0], p.Route.Hops
	if first.Hosted {
		w.verdict(first, "")
		return
	}
	last := hops[len(hops)-1]
	w.chart(p.Cluster.Snapshot, []release.Version{hops[0].To.InGeneral(), last.To.InGeneral()}, 1)

	w.line("%s\n", w.paint(bold, "Route from "+first.Update.Current.String()+" to "+last.To.String()+", in "+text.Count(len(hops), "hop")+":"))
	at := first.Update.Current.Minor()
	for i, hop := range hops {
		if len(hop.UpdateFirst) > 0 {
			w.line("  %s", w.paint(yellow, "On "+at.String()+", unpause and let catch up: "+pools(hop.UpdateFirst)))
		}
		if len(hop.ByHand) > 0 {
			w.line("  %s", w.paint(yellow, "On "+at.String()+", update by other means: "+text.Line(hop.ByHand.Describe("that no pool moves"))))
		}
		step := fmt.Sprintf("  %-4s -> %-4s", at, hop.To)
		if barred := p.barredBy(i); len(barred) > 0 {
			step += "   " + w.paint(red, "BLOCKED by "+strings.Join(barred, ", "))
		}
		if len(hop.MayPause) > 0 {
			step += "   may stay paused: " + pools(hop.MayPause)
		}
		w.line("%s", strings.TrimRight(step, " "))
		at = hop.To
	}
	if len(last.MayPause) > 0 {
		w.line("  On %s, unpause and let catch up: %s", at, pools(last.MayPause))
	}
	if p.Route.Coverage.Extent == cluster.Whole {
		w.line("\nNode reboots: %d on this route, against %d if every pool updates at every hop.", p.Route.Reboots, p.Route.RebootsAtEveryHop)
	}
	p.writeUnmoved(w, last.To)
	w.line("")
	w.verdict(first, " (the first hop, today)")
	w.notes(p.notes())
}

func (p *Plan) writeUnmoved(w *writer, to release.Minor) {
	if len(p.Route.Unmoved) > 0 {
		w.line("\nNo pool will ever update the kubelet of:")
	}
	for _, nodes := range p.Route.Unmoved {
		line := "  " + text.Line(nodes.Describe(unmovedCauses[nodes[0].OS].phrase))
		if oldest := nodes.OldestKubelet(); oldest != 0 && oldest < to.OldestKubelet() {
			line += ": " + oldest.String() + " is too old after " + oldest.LastSupportedBy().String()
		}
		w.line("%s", line)
	}
}

func pools(names []string) string { return text.Line(strings.Join(names, ", ")) }

func (p *Plan) json() any {
	type hopJSON struct {
		To           string   `json:"to"`
		UpdateFirst  []string `json:"updateFirst"`
		MayPause     []string `json:"mayPause"`
		BlockedBy    []string `json:"blockedBy"`
		UpdateByHand []string `json:"updateByHand"`
	}
	type rebootsJSON struct {
		Planned    int `json:"planned"`
		AtEveryHop int `json:"atEveryHop"`
	}
	type unmovedJSON struct {
		Cause string   `json:"cause"`
		Nodes []string `json:"nodes"`
	}
	result := struct {
		commonJSON
		Hops     []hopJSON     `json:"hops"`
		Reboots  *rebootsJSON  `json:"reboots,omitempty"`
		Unmoved  []unmovedJSON `json:"unmoved"`
		FirstHop updateJSON    `json:"firstHop"`
	}{Hops: []hopJSON{}, Unmoved: []unmovedJSON{}, FirstHop: verdictJSON(policy.Standing{Verdict: p.Verdicts[0]})}
	result.commonJSON = common(p.Cluster, result.FirstHop)
	result.Notes = p.notes()
	if result.Hosted {
		return result
	}
	for i, hop := range p.Route.Hops {
		result.Hops = append(result.Hops, hopJSON{hop.To.String(), list(hop.UpdateFirst), list(hop.MayPause), p.barredBy(i), allNames(hop.ByHand)})
	}
	if p.Route.Coverage.Extent == cluster.Whole {
		result.Reboots = &rebootsJSON{p.Route.Reboots, p.Route.RebootsAtEveryHop}
	}
	for _, nodes := range p.Route.Unmoved {
		result.Unmoved = append(result.Unmoved, unmovedJSON{unmovedCauses[nodes[0].OS].key, allNames(nodes)})
	}
	return result
}
