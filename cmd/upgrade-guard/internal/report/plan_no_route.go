package report

import (
	"slices"
	"strconv"

	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/plan/route"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/rules"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/update"
)

// These bound what a graph can put in a report. Real updates have a few risks, each of a few sentences.
const (
	maxRisks     = 20
	maxRiskBytes = 1000
)

func (r *Plan) describeNoRoute(p page) {
	p.heading(styled{"No route from " + r.Today.Update.Current.String() + " to " + r.Target().String(), red})
	p.paragraph(r.whyNoRoute())
	if len(r.NoRoute.Conditional) == 0 {
		return
	}
	p.label("The route with the fewest known risks:")
	rows := [][]styled{cells("HOP", "TO", "CHANNEL", "RISKS")}
	for i, hop := range r.NoRoute.Conditional {
		rows = append(rows, cells(strconv.Itoa(i+1), hop.Version.String(), text.Short(hop.Channel), riskNames(applicableRisks(hop.Risks))))
	}
	p.table(rows)
	describeRisks(p, r.NoRoute.ToAccept)
	command := r.commandAcceptingRisks()
	p.instruction(rules.Step{Text: text.HowToUnredact(command) + "If these risks do not apply to this cluster, or if you accept them, plan again:", Command: command})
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

var exposureStyles = map[update.Exposure]style{update.Exposed: red, update.UnknownExposure: yellow}

// describeRisks shows the risks in a table, and then describes those that may apply to the cluster.
func describeRisks(p page, risks []route.Risk) {
	if len(risks) == 0 {
		return
	}
	rows := [][]styled{cells("KNOWN RISK", "EXPOSURE", "DETAILS")}
	var descriptions []string
	for _, risk := range clippedRisks(fewRisks(risks)) {
		rows = append(rows, []styled{{text.Short(risk.Name), plain}, {string(risk.Exposure), exposureStyles[risk.Exposure]}, {risk.URL, plain}})
		if risk.Exposure != update.NotExposed {
			descriptions = append(descriptions, risk.Name+": "+risk.Message)
		}
	}
	p.table(rows)
	if len(descriptions) > 0 {
		p.list(descriptions)
	}
}

// risksWith returns the risks that have one of the exposures.
func risksWith(risks []route.Risk, exposures ...update.Exposure) []route.Risk {
	return slices.DeleteFunc(slices.Clone(risks), func(risk route.Risk) bool { return !slices.Contains(exposures, risk.Exposure) })
}

// applicableRisks returns the risks that may apply to the cluster.
func applicableRisks(risks []route.Risk) []route.Risk {
	return risksWith(risks, update.Exposed, update.UnknownExposure)
}

// whyNoRoute adds the cluster's exposure to the reason.
func (r *Plan) whyNoRoute() string {
	why := r.NoRoute.Why
	if exposed := risksWith(r.NoRoute.ToAccept, update.Exposed); len(exposed) > 0 {
		why += " The cluster is exposed to these known risks: " + riskNames(fewRisks(exposed)) + "."
	}
	if unknown := risksWith(r.NoRoute.ToAccept, update.UnknownExposure); len(unknown) > 0 {
		why += " The cluster may be exposed to these known risks: " + riskNames(fewRisks(unknown)) + "."
	}
	return why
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
func clippedRisks(risks []route.Risk) []update.Risk {
	clipped := []update.Risk{}
	for _, risk := range risks {
		clipped = append(clipped, update.Risk{
			Name:     text.Clip(risk.Name, maxRiskBytes),
			Message:  text.Clip(risk.Message, maxRiskBytes),
			URL:      text.Clip(risk.URL, maxRiskBytes),
			Exposure: risk.Exposure,
		})
	}
	return clipped
}
