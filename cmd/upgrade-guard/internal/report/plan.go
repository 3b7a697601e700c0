package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/plan"
	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/source"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/assessment"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/nodes"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/policy"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/update"
)

// atEveryHop applies to all steps, so the plan says it only once.
const atEveryHop = "At every hop, stop if a command fails. The command 'upgrade-guard check' passes only if nothing blocks the update and no admin acknowledgement is pending."

// leftToAdmin names the parts of Red Hat's procedure that no step covers.
const leftToAdmin = "These parts of Red Hat's procedure are left to you: read the release notes, back up your applications' data, " +
	"confirm that there is spare node capacity, review pending certificate signing requests, and test your applications."

// caveats say how far a route can be trusted. A report shows them right after the route, and JSON has them as a note.
var caveats = map[plan.Basis]string{
	plan.Graphs:           "run 'upgrade-guard plan' again, with the same flags, before each hop. Update graphs change from day to day, and the cluster may not know yet which APIs later releases remove",
	plan.AvailableUpdates: "without --graph, only the first hop is known. You may reach a release that has no recommended update to the next version",
	plan.Outline: "the cluster has not retrieved an update graph, so this plan is only an outline. The route may also need a patch update. " +
		"With --graph, the plan names each release",
}

// Plan is the result of the plan command.
type Plan struct {
	Cluster *source.Cluster
	*plan.Plan
	// SourceFlags are the flags with which a printed command reads the same files again.
	SourceFlags []string
}

var unmovedCauses = map[nodes.OS]struct{ key, phrase string }{
	nodes.CoreOS:  {key: "no-pool", phrase: "in no MachineConfigPool"},
	nodes.RHEL:    {key: "rhel", phrase: "on package-based RHEL"},
	nodes.Windows: {key: "windows", phrase: "running Windows"},
}

func (r *Plan) notes() []string {
	notes := slices.Clone(r.Cluster.Notes)
	for _, unread := range r.Unread {
		notes = append(notes, "the steps may not fit this cluster: "+unread.Why)
	}
	if r.Finish != nil && r.Coverage.Why != "" {
		notes = append(notes, "the steps may not fit this cluster: "+r.Coverage.Why)
	}
	if len(r.Hops) == 0 {
		return notes
	}
	if why := r.Coverage.Why; why != "" {
		notes = append(notes, "no step pauses a pool, because the kubelet skew could not be checked: "+why)
	} else if len(r.Assumed) > 0 {
		notes = append(notes, "the plan assumes a current kubelet on "+r.Assumed.Describe("with no readable kubelet version"))
	}
	if slices.ContainsFunc(r.Hops[1:], func(hop plan.Hop) bool { return len(risksWith(hop.Risks, update.NotExposed)) > 0 }) {
		notes = append(notes, "the exposure to the risks of a later hop is a forecast from today's metrics")
	}
	return notes
}

// unchecked returns the rules that lacked data. A later hop is only a forecast, so its skipped rules are left out.
func (r *Plan) unchecked() (notChecked, skipped policy.Unchecked) {
	notChecked.Merge(r.Today.NotChecked)
	for i := range r.Hops {
		notChecked.Merge(r.Hops[i].Verdict.NotChecked)
	}
	return notChecked, r.Today.Skipped
}

func (r *Plan) describe(p page) {
	describeCluster(p, r.Cluster)
	switch {
	case r.Today.Hosted:
		p.paragraph(policy.HostedNotice)
		return
	case r.Finish != nil:
		p.heading(styled{"Steps that finish the update to " + r.Finish.To.String(), bold})
		p.paragraph("The cluster needs no further update to reach " + r.Target().String() + ". Stop if a command fails.")
		describeSteps(p, r.Finish, assessment.Seen{}, map[string]bool{})
	case r.NoRoute != nil:
		r.describeNoRoute(p)
		r.describeBackOut(p)
	default:
		r.describeRoute(p)
		p.paragraph(text.Sentence(caveats[r.Basis]))
		r.describeReboots(p)
		r.describeUnmoved(p)
		seen := assessment.Seen{}
		findings, _ := seen.Split(&r.Today)
		describeVerdict(p, nameOf(r.Today.Update)+" (the first hop, checked today)", &r.Today, findings)
		if len(r.Today.NotChecked) > 0 {
			p.paragraph("The end of this plan lists the missing data.")
		}
		p.paragraph(atEveryHop)
		p.paragraph(leftToAdmin)
		r.describeHops(p, seen)
		r.describeBackOut(p)
	}
	notChecked, skipped := r.unchecked()
	describeLimits(p, r.Cluster, notChecked, skipped, r.notes())
}

func (r *Plan) describeBackOut(p page) {
	if len(r.BackOut) > 0 && len(r.Hops) > 0 {
		p.heading(styled{"If you cannot finish the route", bold})
	}
	for _, step := range r.BackOut {
		p.instruction(step)
	}
}

func (r *Plan) describeRoute(p page) {
	first, last := r.Hops[0], r.Hops[len(r.Hops)-1]
	p.heading(styled{"Route from " + first.From.String() + " to " + last.To.String() + ", in " + text.Count(len(r.Hops), "hop"), bold})
	rows := [][]styled{cells("HOP", "TO", "CHANNEL", "PAUSED POOLS", "REMARKS")}
	for i := range r.Hops {
		hop := &r.Hops[i]
		paused := cmp.Or(text.List(hop.Paused, len(hop.Paused)), "-")
		rows = append(rows, append(cells(strconv.Itoa(i+1), hop.To.String(), text.Short(hop.Channel), paused), r.remarks(i)))
	}
	p.table(rows)
}

// remarks summarizes a hop: what blocks it, what only warns, and which nodes have to be updated before or after it.
func (r *Plan) remarks(i int) styled {
	hop := &r.Hops[i]
	var remarks []string
	color := plain
	add := func(s style, remark string) {
		color = cmp.Or(color, s)
		remarks = append(remarks, remark)
	}
	blockers := hop.Verdict.Blockers()
	if len(blockers) > 0 {
		add(red, "BLOCKED by "+commas(blockers))
	}
	all := policy.Verdict{Findings: hop.Findings()}
	if warnings := slices.DeleteFunc(all.Rules(policy.AnyEffect), func(rule string) bool { return slices.Contains(blockers, rule) }); len(warnings) > 0 {
		add(yellow, "warnings: "+commas(warnings))
	}
	if accepted := applicableRisks(hop.Risks); len(accepted) > 0 {
		add(yellow, "accepted risks: "+riskNames(accepted))
	}
	if others := risksWith(hop.Risks, update.NotExposed); len(others) > 0 {
		add(plain, "not exposed to "+text.Count(len(others), "known risk"))
	}
	if i == 0 && len(hop.UpdateFirst) > 0 {
		add(plain, "before this hop, update "+text.Named("pool", hop.UpdateFirst))
	}
	if len(hop.ByHand) > 0 {
		add(plain, "before this hop, update the kubelet of "+hop.ByHand.Describe(""))
	}
	staysPaused := func(pool string) bool { return !slices.Contains(r.CatchUpAfter(i), pool) }
	if unpaused := slices.DeleteFunc(slices.Clone(hop.Paused), staysPaused); len(unpaused) > 0 {
		add(plain, "after this hop, unpause "+text.Named("pool", unpaused))
	}
	return styled{strings.Join(remarks, "; "), color}
}

func (r *Plan) describeReboots(p page) {
	if r.Coverage.Extent != kind.Whole {
		return // A count of only some nodes would mislead.
	}
	reboots := r.Reboots
	switch {
	case reboots.Fewest < reboots.Planned:
		p.paragraph(fmt.Sprintf("Node reboots: %d. With --graph, the plan would know the later hops, and could pause more pools to save %d reboots.",
			reboots.Planned, reboots.Planned-reboots.Fewest))
	case reboots.Planned < reboots.AtEveryHop:
		p.paragraph(fmt.Sprintf("Node reboots: %d on this route. If every pool updated at every hop, there would be %d.", reboots.Planned, reboots.AtEveryHop))
	default:
		p.paragraph(fmt.Sprintf("Node reboots: %d.", reboots.Planned))
	}
	rows := [][]styled{cells("POOL", "NODES", "MAX UNAVAILABLE", "REBOOTS PER NODE", "REBOOT ROUNDS ON THIS ROUTE")}
	for _, pool := range reboots.Pools {
		atOnce, rounds := "invalid", "-"
		if pool.Rounds > 0 {
			atOnce, rounds = strconv.Itoa(pool.MaxUnavailable), strconv.Itoa(pool.Updates*pool.Rounds)
		}
		rows = append(rows, cells(text.Short(pool.Name), strconv.Itoa(pool.Nodes), atOnce, strconv.Itoa(pool.Updates), rounds))
	}
	p.table(rows)
}

func (r *Plan) describeUnmoved(p page) {
	var lines []string
	for _, set := range r.Unmoved {
		line := set.Describe(unmovedCauses[set[0].OS].phrase)
		if oldest := set.OldestKubelet(); oldest != 0 && oldest < r.Goal.OldestKubelet() {
			line += ". The last OpenShift version that supports kubelet " + oldest.String() + " is " + oldest.LastSupportedBy().String() + "."
		}
		lines = append(lines, line)
	}
	if len(lines) > 0 {
		p.label("The cluster update does not update the kubelet on these nodes:")
		p.list(lines)
	}
}

// describeHops shows each hop with the findings that the report has not shown yet, and then its steps.
// A step that several hops repeat is explained only the first time.
func (r *Plan) describeHops(p page, seen assessment.Seen) {
	explained := map[string]bool{}
	for i, hop := range r.Hops {
		heading := fmt.Sprintf("Hop %d: from %s to %s", i+1, hop.From, hop.To)
		if hop.Digest() != "" {
			heading += ", " + text.Short(hop.Digest())
		}
		p.heading(styled{heading, bold})
		findings, _ := seen.Split(&hop.Verdict)
		describeFindings(p, findings, false)
		describeRisks(p, hop.Risks)
		describeSteps(p, &hop, seen, explained)
	}
}

// describeSteps shows the steps of a hop, after the problems that will stop a pool that those steps unpause.
func describeSteps(p page, hop *plan.Hop, seen assessment.Seen, explained map[string]bool) {
	if stalls, _ := seen.Split(&hop.Stalls); len(stalls) > 0 {
		p.label("At this hop, you unpause a pool. These problems will then stop the update of that pool:")
		describeFindings(p, stalls, false)
		p.label("Steps of this hop:")
	}
	for number, step := range hop.Steps {
		if explained[step.Explanation] {
			step.Explanation = ""
		}
		explained[step.Explanation] = true
		p.step(number+1, step.Explained(), step.Commands)
	}
}
