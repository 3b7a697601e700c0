package plan

import (
	"cmp"
	"context"
	"slices"

	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/plan/graphs"
	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/plan/route"
	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/source"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/update"
)

// narrowRounds is how many rounds ask only about the most promising route. One last round asks about all other routes.
const narrowRounds = 3

// evaluateRisks adds to the query the answers that can change its route.
func evaluateRisks(ctx context.Context, c *source.Cluster, query *route.Query, from []*route.Graph) error {
	for round := 0; round <= narrowRounds; round++ {
		questions := query.NextQuestions(from)
		if len(questions) == 0 {
			break
		}
		if round == narrowRounds {
			questions = slices.Compact(slices.Sorted(slices.Values(append(questions, query.RemainingQuestions(from)...))))
		}
		if err := ask(ctx, c, questions, query.Answers); err != nil {
			return err
		}
	}
	return nil
}

// ask adds an answer to every question, even if that answer is Unknown.
func ask(ctx context.Context, c *source.Cluster, questions []string, answers route.Answers) error {
	if len(questions) == 0 {
		return nil
	}
	results, err := c.Evaluate(ctx, questions)
	if err != nil {
		return err
	}
	for _, question := range questions {
		switch isExposed, isCertain := results[question]; {
		case !isCertain:
			answers[question] = update.UnknownExposure
		case isExposed:
			answers[question] = update.Exposed
		default:
			answers[question] = update.NotExposed
		}
	}
	return nil
}

// RisksOf returns the known risks of one update that may apply to the cluster and are not accepted.
// It also reports whether the update is in the graphs.
func RisksOf(ctx context.Context, c *source.Cluster, u update.Update, from graphs.Source, accepted []string) (risks []update.Risk, found bool, err error) {
	goal := u.Current.Minor().Next()
	if !u.Target.IsZero() {
		goal = u.Target.Minor()
	}
	if steps := goal.StepsFrom(u.Current.Minor()); !u.Current.Minor().IsKnown() || steps < 0 || steps > 1 {
		return nil, false, nil
	}
	query := route.NewQuery(c.Version, goal)
	query.Accepted = accepted
	target := route.Release{Version: u.Target, Image: u.Request.Image}
	read, err := graphs.Read(ctx, from, architectureOf(c), query.Wanted())
	if err == nil && read.Missing != nil {
		// A folder may have only the graph of a later goal, which also contains the hops that lead there.
		read, err = graphs.Read(ctx, from, architectureOf(c), query.WantedWithLaterChannels())
	}
	if err != nil {
		return nil, false, err
	}
	if err := ask(ctx, c, query.QuestionsAbout(read.Graphs, target), query.Answers); err != nil {
		return nil, false, err
	}
	toAccept, found, err := query.RisksOf(read.Graphs, target)
	if !found {
		return nil, false, cmp.Or(read.Missing, err) // A missing graph may have the update.
	}
	for _, risk := range toAccept {
		risks = append(risks, risk.Risk)
	}
	return risks, true, nil
}

// riskFlags returns the flags that make check fail if the cluster has become exposed to a risk of the hop.
// They are not needed if oc itself would then refuse the update.
func (r *runbook) riskFlags() []string {
	var accepted []string
	reliesOnAnswer := false
	for _, risk := range r.hop.Risks {
		if slices.Contains(r.AcceptedRisks, risk.Name) {
			accepted = append(accepted, "--accept-risk="+risk.Name)
		} else {
			reliesOnAnswer = true
		}
	}
	ocWouldRefuse := !r.ByDigest && r.hop.IsRecommended()
	if !reliesOnAnswer || ocWouldRefuse || r.Graphs == nil {
		return nil
	}
	return slices.Concat([]string{"--graph", r.Graphs.String()}, r.MonitoringFlags, accepted, []string{"--fail-on", "risk"})
}
