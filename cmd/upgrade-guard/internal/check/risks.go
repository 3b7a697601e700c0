package check

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/plan"
	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/source"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/assessment"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/policy"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/rules"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/update"
)

// addRisks looks up each requested update in the graphs, and judges it again if it has risks that may apply.
func (q Question) addRisks(ctx context.Context, c *source.Cluster, a *assessment.Assessment) error {
	for i := range a.Updates {
		verdict := &a.Updates[i].Verdict
		u := verdict.Update
		if verdict.Hosted || u.Phase != update.Requested || u.Target == u.Current {
			continue
		}
		risks, whyUnknown, err := q.risksOf(ctx, c, u)
		switch {
		case err != nil:
			return err
		case whyUnknown != "" && q.RequiresRisks:
			return errors.New(whyUnknown)
		case whyUnknown != "":
			c.Notes = append(c.Notes, whyUnknown)
		case len(risks) > 0:
			u.Risks = risks
			*verdict = c.Policy.Judge(u, c.Snapshot, nil)
			noteUnreportedRisks(c, verdict)
		}
	}
	return nil
}

func (q Question) risksOf(ctx context.Context, c *source.Cluster, u update.Update) (risks []update.Risk, whyUnknown string, err error) {
	if u.AnyMinor || (!u.Target.IsZero() && u.Target == u.Target.Minor().InGeneral()) {
		return nil, "known risks were not evaluated for the minor update, because its release is not known. Name a release with --to, or run plan", nil
	}
	risks, found, err := plan.RisksOf(ctx, c, u, q.Graphs, q.AcceptedRisks)
	if !found {
		whyUnknown = fmt.Sprintf("known risks were not evaluated, because the update graphs have no update from %s to %s", u.Current, u.Name())
	}
	return risks, whyUnknown, err
}

// noteUnreportedRisks names the risks if the rule did not run, for example because the policy disables it.
func noteUnreportedRisks(c *source.Cluster, verdict *policy.Verdict) {
	if slices.ContainsFunc(verdict.Findings, func(f policy.Finding) bool { return f.Reason == rules.KnownRisk }) {
		return
	}
	var names []string
	for _, risk := range verdict.Update.Risks {
		names = append(names, text.Short(risk.Name))
	}
	c.Notes = append(c.Notes, "the update to "+verdict.Update.Name()+" may expose the cluster to "+text.Named("known risk", names))
}

// HasRisks reports whether any update has a known risk that may apply and is not accepted. It needs Question.Graphs.
func HasRisks(a *assessment.Assessment) bool {
	return slices.ContainsFunc(a.Updates, func(u assessment.Update) bool { return len(u.Update.Risks) > 0 })
}
