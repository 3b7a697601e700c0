package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/plan"
	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/source"
	"github.com/upgrade-guard/upgrade-guard/webhook/kind"
	"github.com/upgrade-guard/upgrade-guard/webhook/nodes"
	"github.com/upgrade-guard/upgrade-guard/webhook/release"
	"github.com/upgrade-guard/upgrade-guard/webhook/text"
)

const planCaveat = "this plan knows the release train, not the update graph. 'oc adm upgrade' shows whether each hop is offered when you get there. " +
	"Plan again after each hop, since a cluster knows of API removals only a release or two ahead"

// Plan is the answer of the plan command.
type Plan struct {
	Cluster *source.Cluster
	Route   *plan.Plan
}

var unmovedCauses = map[nodes.OS]struct{ key, phrase string }{
	nodes.CoreOS:  {key: "no-pool", phrase: "in no pool"},
	nodes.RHEL:    {key: "rhel", phrase: "on package-based RHEL"},
	nodes.Windows: {key: "windows", phrase: "on Windows"},
}

func (r *Plan) notes() []string {
	notes := slices.Clone(r.Cluster.Notes)
	if why := r.Route.Coverage.Why; why != "" && !r.Cluster.Snapshot.Hosted {
		notes = append(notes, "when pools must catch up is not checked, so no step pauses one: "+why)
	} else if assumed := r.Route.Assumed; len(assumed) > 0 {
		notes = append(notes, "taken to be up to date: "+assumed.Describe("with no readable kubelet version"))
	}
	return append(notes, planCaveat)
}

func (r *Plan) describe(p page) {
	hops := r.Route.Hops
	first := &hops[0].Verdict
	last := hops[len(hops)-1]
	describeCluster(p, r.Cluster)
	if first.Hosted {
		describeVerdict(p, first, "")
		return
	}
	drawChart(p, r.Cluster.Snapshot, []release.Version{hops[0].To.InGeneral(), last.To.InGeneral()}, 1)
	p.heading(p.paint(bold, "Route from "+first.Update.Current.String()+" to "+last.To.String()+", in "+text.Count(len(hops), "hop")))
	r.describeRoute(p)
	if r.Route.Coverage.Extent == kind.Whole {
		p.paragraph(fmt.Sprintf("Node reboots: %d on this route, against %d if every pool updates at every hop.", r.Route.Reboots, r.Route.RebootsAtEveryHop))
	}
	r.describeUnmoved(p, last.To)
	describeVerdict(p, first, " (the first hop, today)")
	r.describeHops(p)
	describeLimits(p, r.Cluster, r.notes(), *first)
}

func (r *Plan) describeRoute(p page) {
	var lines []string
	for _, hop := range r.Route.Hops {
		if len(hop.UpdateFirst) > 0 {
			lines = append(lines, p.paint(yellow, "On "+hop.From.String()+", let catch up: "+commas(hop.UpdateFirst)))
		}
		if len(hop.ByHand) > 0 {
			lines = append(lines, p.paint(yellow, "On "+hop.From.String()+", update by other means: "+text.Line(hop.ByHand.Describe("that no pool moves"))))
		}
		lines = append(lines, hopLine(p, &hop))
	}
	if last := r.Route.Hops[len(r.Route.Hops)-1]; len(last.MayPause) > 0 {
		lines = append(lines, "On "+last.To.String()+", let catch up: "+commas(last.MayPause))
	}
	p.list(lines)
}

// hopLine sums up a hop: what blocks it, what only warns, and which pools may stay paused.
func hopLine(p page, hop *plan.Hop) string {
	line := fmt.Sprintf("%-4s -> %-4s", hop.From, hop.To)
	blocks := hop.Verdict.Blockers()
	if len(blocks) > 0 {
		line += "   " + p.paint(red, "BLOCKED by "+commas(blocks))
	}
	var warnings []string
	for _, f := range hop.Findings() {
		if !slices.Contains(blocks, f.Rule) && !slices.Contains(warnings, f.Rule) {
			warnings = append(warnings, f.Rule)
		}
	}
	if len(warnings) > 0 {
		line += "   " + p.paint(yellow, "warnings: "+commas(warnings))
	}
	if len(hop.MayPause) > 0 {
		line += "   may stay paused: " + commas(hop.MayPause)
	}
	return line
}

func (r *Plan) describeUnmoved(p page, to release.Minor) {
	var lines []string
	for _, set := range r.Route.Unmoved {
		line := text.Line(set.Describe(unmovedCauses[set[0].OS].phrase))
		if oldest := set.OldestKubelet(); oldest != 0 && oldest < to.OldestKubelet() {
			line += ": " + oldest.String() + " is too old after " + oldest.LastSupportedBy().String()
		}
		lines = append(lines, line)
	}
	if len(lines) > 0 {
		p.paragraph("No pool will ever update the kubelet of:")
		p.list(lines)
	}
}

// describeHops gives each hop's steps, after the findings that are new at that hop.
func (r *Plan) describeHops(p page) {
	shown := r.Route.Hops[0].Verdict.Findings
	for i, hop := range r.Route.Hops {
		p.heading(p.paint(bold, fmt.Sprintf("Hop %d: from %s to %s", i+1, hop.From, hop.To)))
		fresh := notYetShown(shown, hop.Verdict.Findings)
		shown = slices.Concat(shown, fresh)
		describeFindings(p, fresh)
		if len(hop.Stalls) > 0 {
			p.paragraph("What will stall the paused pools when these steps unpause them:")
			describeFindings(p, hop.Stalls)
		}
		if len(fresh)+len(hop.Stalls) > 0 {
			p.paragraph("Steps:")
		}
		for number, step := range hop.Steps {
			p.step(number+1, step.Text, step.Commands)
		}
	}
}

func commas(names []string) string { return text.Line(strings.Join(names, ", ")) }
