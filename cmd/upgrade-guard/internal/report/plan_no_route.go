package report

import (
	"strconv"

	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/plan/route"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/rules"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
)

// These bound what a graph can put in a report. Real updates have a few risks, each of a few sentences.
const (
	maxRisks     = 20
	maxRiskBytes = 1000
)

func (r *Plan) describeNoRoute(p page) {
	p.heading(styled{"No route from " + r.Today.Update.Current.String() + " to " + r.Target().String(), red})
	p.paragraph(r.NoRoute.Why)
	if len(r.NoRoute.Conditional) == 0 {
		return
	}
	p.label("The route with the fewest known risks:")
	rows := [][]styled{cells("HOP", "TO", "CHANNEL", "RISKS")}
	for i, hop := range r.NoRoute.Conditional {
		rows = append(rows, cells(strconv.Itoa(i+1), hop.Version.String(), text.Short(hop.Channel), riskNames(hop.Risks)))
	}
	p.table(rows)
	describeRisks(p, r.NoRoute.ToAccept)
	p.instruction(rules.Step{Text: "If these risks do not apply to this cluster, or if you accept them, plan again:", Command: r.commandAcceptingRisks()})
}

// commandAcceptingRisks returns the plan command that accepts the risks of the conditional route.
func (r *Plan) commandAcceptingRisks() string {
	words := []string{"upgrade-guard", "plan", "--to", r.Target().String()}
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
	for _, risk := range fewRisks(clippedRisks(risks)) {
		lines = append(lines, "Risk "+risk.Name+": "+risk.Message+" "+risk.URL)
	}
	if len(lines) > 0 {
		p.list(lines)
	}
}

func riskNames(risks []route.Risk) string {
	var names []string
	for _, risk := range risks {
		names = append(names, text.Short(risk.Name))
	}
	return text.List(names, len(names))
}

func fewRisks(risks []route.Risk) []route.Risk { return risks[:min(len(risks), maxRisks)] }

// clippedRisks returns a copy of the risks with bounded texts. The copy is never nil.
func clippedRisks(risks []route.Risk) []route.Risk {
	clipped := []route.Risk{}
	for _, risk := range risks {
		clipped = append(clipped, route.Risk{
			Name:    text.Clip(risk.Name, maxRiskBytes),
			Message: text.Clip(risk.Message, maxRiskBytes),
			URL:     text.Clip(risk.URL, maxRiskBytes),
		})
	}
	return clipped
}
