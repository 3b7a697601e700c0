package report

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/plan"
	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/source"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/nodes"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/policy"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/release"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/update"
)

// atEveryHop is what holds for all the steps, and so is said once.
const atEveryHop = "At every hop, stop if a command fails. A check that passes means that nothing blocks and no admin gate is open. " +
	"Back up etcd with cluster-backup.sh on a control-plane node."

var caveats = map[plan.Basis]string{
	plan.Graphs: "plan again before each hop, since graphs change from day to day, and a cluster knows of API removals only a release or two ahead",
	plan.Offers: "without --graph only the first hop is known, so the way may close later",
	plan.Outline: "the cluster has retrieved no update graph, so this is an outline, and a patch may be needed on the way. " +
		"With --graph the plan names each release",
}

// Plan is the answer of the plan command.
type Plan struct {
	Cluster *source.Cluster
	*plan.Plan
	// SourceFlags are the flags with which a printed command reads the same cluster again.
	SourceFlags []string
}

var unmovedCauses = map[nodes.OS]struct{ key, phrase string }{
	nodes.CoreOS:  {key: "no-pool", phrase: "in no pool"},
	nodes.RHEL:    {key: "rhel", phrase: "on package-based RHEL"},
	nodes.Windows: {key: "windows", phrase: "on Windows"},
}

func (r *Plan) notes() []string {
	notes := slices.Clone(r.Cluster.Notes)
	if len(r.Hops) == 0 {
		return notes
	}
	if why := r.Coverage.Why; why != "" {
		notes = append(notes, "when pools must catch up is not checked, so no step pauses one: "+why)
	} else if len(r.Assumed) > 0 {
		notes = append(notes, "taken to be up to date: "+r.Assumed.Describe("with no readable kubelet version"))
	}
	return append(notes, caveats[r.Basis])
}

func (r *Plan) describe(p page) {
	describeCluster(p, r.Cluster)
	if r.Today.Hosted {
		describeVerdict(p, &r.Today, "")
		return
	}
	if r.NoRoute != nil {
		r.describeClosure(p)
		describeLimits(p, r.Cluster, r.notes(), r.Today)
		return
	}
	first := r.Hops[0]
	last := r.Hops[len(r.Hops)-1]
	p.heading(p.paint(bold, "Route from "+first.From.String()+" to "+last.To.String()+", in "+text.Count(len(r.Hops), "hop")))
	r.describeRoute(p)
	r.describeReboots(p)
	drawChart(p, r.Cluster.Snapshot, []release.Version{first.To.Minor().InGeneral(), r.Goal.InGeneral()}, 1)
	r.describeUnmoved(p)
	describeVerdict(p, &r.Today, " (the first hop, today)")
	p.paragraph(atEveryHop)
	if r.WayOut != "" {
		p.paragraph(r.WayOut)
	}
	r.describeHops(p)
	describeLimits(p, r.Cluster, r.notes(), r.Today)
}

func (r *Plan) describeRoute(p page) {
	rows := [][]string{{"HOP", "TO", "CHANNEL", "PAUSED", "REMARKS"}}
	for i := range r.Hops {
		hop := &r.Hops[i]
		paused := "-"
		if len(hop.Paused) > 0 {
			paused = text.Line(text.List(hop.Paused, len(hop.Paused)))
		}
		rows = append(rows, []string{strconv.Itoa(i + 1), hop.To.String(), policy.Sanitized(hop.Channel), paused, strings.Join(r.remarks(p, i), "; ")})
	}
	p.table(rows)
}

// remarks sums up a hop: what blocks it, what only warns, and what has to catch up.
func (r *Plan) remarks(p page, i int) []string {
	hop := &r.Hops[i]
	var remarks []string
	blocks := hop.Verdict.Blockers()
	if len(blocks) > 0 {
		remarks = append(remarks, p.paint(red, "BLOCKED by "+commas(blocks)))
	}
	var warnings []string
	for _, f := range hop.Findings() {
		if !slices.Contains(blocks, f.Rule) && !slices.Contains(warnings, f.Rule) {
			warnings = append(warnings, f.Rule)
		}
	}
	if len(warnings) > 0 {
		remarks = append(remarks, p.paint(yellow, "warnings: "+commas(warnings)))
	}
	if len(hop.Risks) > 0 {
		remarks = append(remarks, p.paint(yellow, "accepted risks: "+riskNames(hop.Risks)))
	}
	if i == 0 && len(hop.UpdateFirst) > 0 {
		remarks = append(remarks, "first update "+text.Line(text.Named("pool", hop.UpdateFirst)))
	}
	if len(hop.ByHand) > 0 {
		remarks = append(remarks, "first update "+text.Count(hop.ByHand.Count(), "node")+" by other means")
	}
	if following := r.CatchUpAfter(i); len(following) > 0 && len(hop.Paused) > 0 {
		remarks = append(remarks, "then update "+text.Line(text.Named("pool", following)))
	}
	return remarks
}

func (r *Plan) describeReboots(p page) {
	if r.Coverage.Extent != kind.Whole {
		return // A count of only some nodes would mislead.
	}
	reboots := r.Reboots
	switch {
	case reboots.Fewest < reboots.Planned:
		p.paragraph(fmt.Sprintf("Node reboots: %d. No step pauses a pool, since the way on is not known. With --graph, pausing could save %d.",
			reboots.Planned, reboots.Planned-reboots.Fewest))
	case reboots.Planned < reboots.AtEveryHop:
		p.paragraph(fmt.Sprintf("Node reboots: %d on this route, against %d if every pool updates at every hop.", reboots.Planned, reboots.AtEveryHop))
	default:
		p.paragraph(fmt.Sprintf("Node reboots: %d.", reboots.Planned))
	}
}

func (r *Plan) describeUnmoved(p page) {
	var lines []string
	for _, set := range r.Unmoved {
		line := text.Line(set.Describe(unmovedCauses[set[0].OS].phrase))
		if oldest := set.OldestKubelet(); oldest != 0 && oldest < r.Goal.OldestKubelet() {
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
	shown := r.Today.Findings
	for i, hop := range r.Hops {
		heading := fmt.Sprintf("Hop %d: from %s to %s", i+1, hop.From, hop.To)
		if hop.Digest() != "" {
			heading += ", " + policy.Sanitized(hop.Digest())
		}
		p.heading(p.paint(bold, heading))

		fresh := notYetShown(shown, hop.Verdict.Findings)
		shown = slices.Concat(shown, fresh)
		describeFindings(p, fresh)
		if hop.Verdict.Update.Phase == update.Requested {
			describeNewGaps(p, r.Today.Gaps, hop.Verdict.Gaps)
		}
		describeRisks(p, hop.Risks)
		stalls := notYetShown(shown, hop.Stalls)
		shown = slices.Concat(shown, stalls)
		if len(stalls) > 0 {
			p.paragraph("What will stall the paused pools once they are unpaused:")
			describeFindings(p, stalls)
		}
		for number, step := range hop.Steps {
			p.step(number+1, step.Text, step.Commands)
		}
	}
}

func describeNewGaps(p page, shown, gaps []policy.Gap) {
	for _, gap := range gaps {
		if !slices.ContainsFunc(shown, func(other policy.Gap) bool { return other.String() == gap.String() }) {
			p.paragraph(text.Capitalize(gap.String()))
		}
	}
}
