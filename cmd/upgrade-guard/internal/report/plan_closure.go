package report

import (
	"strconv"

	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/plan/route"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/policy"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/rules"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
)

// These bound what a graph can put in a report. Real updates have a few risks, each of a few sentences.
const (
	maxRisks     = 20
	maxRiskBytes = 1000
)

func (r *Plan) describeClosure(p page) {
	p.heading(p.paint(red, "No route from "+r.Today.Update.Current.String()+" to "+r.Goal.String()))
	p.paragraph(rules.Plain(r.NoRoute.Why))
	if len(r.NoRoute.Conditional) > 0 {
		p.paragraph("The way on with the fewest risks:")
		rows := [][]string{{"HOP", "TO", "CHANNEL", "RISKS"}}
		for i, hop := range r.NoRoute.Conditional {
			rows = append(rows, []string{strconv.Itoa(i + 1), hop.Version.String(), policy.Sanitized(hop.Channel), riskNames(hop.Risks)})
		}
		p.table(rows)
		describeRisks(p, r.NoRoute.ToAccept)
		p.step(1, "If none of these applies to this cluster, or you accept them, plan again:", []string{r.commandAcceptingRisks()})
	}
	if r.WayOut != "" {
		p.paragraph(r.WayOut)
	}
}

// commandAcceptingRisks returns the plan command that opens the conditional route.
func (r *Plan) commandAcceptingRisks() string {
	words := []string{"upgrade-guard", "plan", "--to", r.Goal.String()}
	words = append(words, r.SourceFlags...)
	if r.Graphs != nil {
		words = append(words, "--graph", r.Graphs.String())
	}
	for _, name := range r.AcceptedRisks {
		words = append(words, "--accept-risk", name)
	}
	for _, risk := range fewRisks(r.NoRoute.ToAccept) {
		words = append(words, "--accept-risk", text.Clip(risk.Name, maxRiskBytes))
	}
	return text.Command(words...)
}

func describeRisks(p page, risks []route.Risk) {
	var lines []string
	for _, risk := range fewRisks(printableRisks(risks)) {
		lines = append(lines, "Risk "+risk.Name+": "+risk.Message+" "+risk.URL)
	}
	if len(lines) > 0 {
		p.list(lines)
	}
}

func riskNames(risks []route.Risk) string {
	var names []string
	for _, risk := range risks {
		names = append(names, policy.Sanitized(risk.Name))
	}
	return text.List(names, len(names))
}

func fewRisks(risks []route.Risk) []route.Risk { return risks[:min(len(risks), maxRisks)] }

func printableRisks(risks []route.Risk) []route.Risk {
	plain := func(s string) string { return text.Clip(rules.Plain(s), maxRiskBytes) }
	printable := []route.Risk{}
	for _, risk := range risks {
		printable = append(printable, route.Risk{Name: plain(risk.Name), Message: plain(risk.Message), URL: plain(risk.URL)})
	}
	return printable
}
