package route

import (
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/update"
)

// Risk is a known issue of a conditional update. In a Graph its exposure is empty. In a Route it is always set.
type Risk struct {
	update.Risk
	// queries are the PromQL matching rules, in order. If none has an answer, the exposure is fallback.
	queries  []string
	fallback update.Exposure
}

// Answers maps each PromQL query that has been asked to its result.
type Answers map[string]update.Exposure

// newRisk reads the matching rules as the Cluster Version Operator does. The first rule that can be evaluated decides,
// and a rule of an unknown type is skipped.
func newRisk(from configv1.ConditionalUpdateRisk) Risk {
	risk := Risk{Risk: update.Risk{Name: from.Name, Message: from.Message, URL: from.URL}, fallback: update.UnknownExposure}
	for _, rule := range from.MatchingRules {
		switch {
		case rule.Type == "Always":
			risk.fallback = update.Exposed
			return risk
		case rule.Type == "PromQL" && rule.PromQL != nil && rule.PromQL.PromQL != "":
			risk.queries = append(risk.queries, rule.PromQL.PromQL)
		}
	}
	return risk
}

// evaluate returns the exposure according to the answers, and the queries that have not been asked and could change it.
func (r *Risk) evaluate(answers Answers) (exposure update.Exposure, unasked []string) {
	if r.Exposure != "" {
		return r.Exposure, nil
	}
	for _, query := range r.queries {
		switch answer, asked := answers[query]; {
		case !asked:
			unasked = append(unasked, query)
		case answer != update.UnknownExposure:
			return answer, unasked
		}
	}
	return r.fallback, unasked
}

// withRisk appends risk unless it is present with the same matching rules. It never modifies the given slice.
func withRisk(risks []Risk, risk Risk) []Risk {
	isSame := func(other Risk) bool {
		return other.Name == risk.Name && other.fallback == risk.fallback && slices.Equal(other.queries, risk.queries)
	}
	if slices.ContainsFunc(risks, isSame) {
		return risks
	}
	return append(slices.Clip(risks), risk)
}

// reportedRisks returns the risks of a conditional update with the exposures that the cluster reports.
// Unless the cluster recommends the update, at least one risk is Exposed or Unknown.
func reportedRisks(u *configv1.ConditionalUpdate, isRecommended bool) []Risk {
	verdict := meta.FindStatusCondition(u.Conditions, "Recommended")
	if verdict == nil {
		verdict = &metav1.Condition{Status: metav1.ConditionUnknown}
	}
	// The message has "MESSAGE URL" for each risk that applies, and the name of each risk that could not be evaluated.
	applies := func(risk configv1.ConditionalUpdateRisk) bool {
		isQuoted := strings.Contains(verdict.Message, risk.Message+" "+risk.URL)
		return verdict.Status == metav1.ConditionFalse && (len(u.Risks) == 1 || verdict.Reason == risk.Name || isQuoted)
	}
	isMentioned := func(risk configv1.ConditionalUpdateRisk) bool {
		return strings.Contains(verdict.Message, risk.Name) || strings.Contains(verdict.Message, risk.URL)
	}
	namesItsCauses := slices.ContainsFunc(u.Risks, isMentioned)

	var risks []Risk
	for _, listed := range u.Risks {
		risk := newRisk(listed)
		switch {
		case isRecommended:
			risk.Exposure = update.NotExposed
		case applies(listed):
			risk.Exposure = update.Exposed
		case namesItsCauses && !isMentioned(listed) && risk.fallback != update.Exposed:
			risk.Exposure = update.NotExposed
		default:
			risk.Exposure = update.UnknownExposure
		}
		risks = append(risks, risk)
	}
	return risks
}

// IsRecommended reports whether the cluster is exposed to none of the hop's risks.
func (h Hop) IsRecommended() bool {
	return !slices.ContainsFunc(h.Risks, func(risk Risk) bool { return risk.Exposure != update.NotExposed })
}

// needsAcceptance reports whether a risk keeps a route from using an update.
func (q *Query) needsAcceptance(risk *Risk) bool {
	exposure, unasked := risk.evaluate(q.Answers)
	if q.isOptimistic && len(unasked) > 0 {
		return false
	}
	return exposure != update.NotExposed && !slices.Contains(q.Accepted, risk.Name)
}

func (q *Query) countToAccept(risks []Risk) int {
	count := 0
	for i := range risks {
		if q.needsAcceptance(&risks[i]) {
			count++
		}
	}
	return count
}

// countApplicable counts the risks that may apply to the cluster, whether or not they are accepted.
func (q *Query) countApplicable(risks []Risk) int {
	count := 0
	for i := range risks {
		if exposure, _ := risks[i].evaluate(q.Answers); exposure != update.NotExposed {
			count++
		}
	}
	return count
}

// risksToAccept returns the risks of the hops that may apply and have not been accepted. Each name is listed once.
func (q *Query) risksToAccept(hops []Hop) []Risk {
	var risks []Risk
	for _, hop := range hops {
		for _, risk := range hop.Risks {
			isListed := slices.ContainsFunc(risks, func(other Risk) bool { return other.Name == risk.Name })
			if !isListed && q.needsAcceptance(&risk) {
				risks = append(risks, risk)
			}
		}
	}
	return risks
}

// evaluated returns the hop with the exposure of each risk set from the answers.
func (q *Query) evaluated(hop Hop) Hop {
	hop.Risks = slices.Clone(hop.Risks)
	for i := range hop.Risks {
		hop.Risks[i].Exposure, _ = hop.Risks[i].evaluate(q.Answers)
	}
	return hop
}
