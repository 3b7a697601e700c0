package policy

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/rules"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/update"
)

// ErrUnverifiedCaller is why the guard makes no API call for a review, and stores nothing from it.
var ErrUnverifiedCaller = errors.New("the request could not be verified as coming from the API server")

// Decision is the complete answer to a request. The code that shows or records it makes no further decisions.
type Decision struct {
	// Verdict is empty if the request does not ask for an update.
	Verdict Verdict
	// Summary is the outcome in the form in which it is recorded. It is safe to show.
	Summary v1alpha1.Decision
	// ForbiddenWrite is the effect of writing an override without permission, or without a record that the policy requires.
	// It is zero if the request does neither.
	ForbiddenWrite Effect
	// WhyNotPermitted explains ForbiddenWrite. It is also set if the guard could not confirm that the user may use an override.
	WhyNotPermitted string
	// OverrideProblem is a sentence that says why an override did not waive every finding that refuses the request.
	OverrideProblem string
	// NeedsTwoPeople is set if the user who sets an override cannot also use it.
	NeedsTwoPeople bool
	// Approval is set if a user who has permission sets an override, and the write is admitted.
	// It must be stored before the request is answered, unless the request is a dry run.
	Approval *v1alpha1.OverrideApproval
	// WhyNotRecorded is set if the approval could not be stored.
	WhyNotRecorded string
	// Abstains is set if the guard should fail the call, so that the API server applies the failure policy of the webhook.
	Abstains bool

	// approver is the full name of the user who set the override that was applied, if that is known.
	approver string
}

// Decide answers a request.
func (p *Policy) Decide(request Request, snapshot *cluster.Snapshot) Decision {
	if request.Caller != VerifiedCaller {
		snapshot = snapshot.Anonymous()
	}
	if request.Caller == UnverifiedCaller {
		request.Signatures = func() ([]corev1.ConfigMap, error) { return nil, ErrUnverifiedCaller }
		request.MayOverride = func() (bool, error) { return false, ErrUnverifiedCaller }
	}
	request.MayOverride = sync.OnceValues(request.MayOverride)
	if request.Caller != VerifiedCaller { // The stored policy names the approver.
		request.StoredPolicy = func() (*v1alpha1.UpgradePolicy, error) { return nil, ErrUnverifiedCaller }
	}
	request.StoredPolicy = sync.OnceValues(request.StoredPolicy)

	d := Decision{NeedsTwoPeople: p.twoPersonOverrides}
	if request.WritesOverride() && !d.checkPermission(&request) {
		d.ForbiddenWrite = p.effectOfRefusal("", false)
	}
	if request.AsksForUpdate() {
		d.Verdict = p.judgeWrite(request.Update(), snapshot, nil)
		p.applyOverride(&d, &request, snapshot)
	}
	if request.Caller == UnverifiedCaller {
		d.Verdict.NotChecked.withholdCauses()
		d.Verdict.Skipped.withholdCauses()
	}
	d.Summary = d.summarize(&request)
	d.Summary.PolicyGeneration = p.Generation
	if request.WritesOverride() && d.ForbiddenWrite == 0 && d.Summary.Verdict != v1alpha1.Deny {
		d.Approval = request.approval()
	}
	// The API server checks only the permission, so it would admit an override that no second person has approved.
	d.Abstains = d.Summary.Verdict == v1alpha1.Deny && !d.NeedsTwoPeople && p.leavesToAPIServer(&request, d.Verdict.Update, snapshot)
	return d
}

// judgeWrite judges an update that is about to be stored. If the ClusterVersion has no status, the update could be
// a downgrade or skip a minor version, and it would start unattended when the Cluster Version Operator runs.
// The request then has to wait, as it does for a stale view.
func (p *Policy) judgeWrite(u update.Update, snapshot *cluster.Snapshot, waived []string) Verdict {
	v := p.Judge(u, snapshot, waived)
	i := slices.IndexFunc(v.NotChecked, func(group UncheckedGroup) bool { return group.Missing.Cause == rules.NoCurrentVersion })
	if i < 0 {
		return v
	}
	input := rules.Input{Update: u, Settings: p.ruleInput}
	for _, rule := range p.rules {
		if slices.Contains(v.NotChecked[i].Rules, rule.Name) {
			p.awaitData(rule, input, slices.Contains(waived, rule.Name), &v)
		}
	}
	return v
}

// applyOverride judges again with the rules that an override waives. The override is ignored if the request does not need it.
func (p *Policy) applyOverride(d *Decision, request *Request, snapshot *cluster.Snapshot) {
	override := request.override()
	u := d.Verdict.Update
	isNeeded := d.Verdict.Has(Refuses.Is) || d.Verdict.Has(Effect.IsAudited)
	if override == (Override{}) || !isNeeded {
		return
	}
	waived, problem := request.waives(u)
	if len(waived) > 0 {
		if approver, whyNot := d.authorize(request); whyNot != "" {
			problem = whyNot
		} else {
			d.approver = approver
			d.Verdict = p.judgeWrite(u, snapshot, waived)
		}
	}
	switch {
	case problem != "" && d.Verdict.Has(Overridden.Is):
		d.OverrideProblem = "Part of the override on the ClusterVersion is ignored: " + problem + "."
	case problem != "":
		d.OverrideProblem = "The override on the ClusterVersion is ignored: " + problem + "."
	case d.Verdict.Has(Refuses.Is):
		uncovered := cmp.Or(strings.Join(d.Verdict.Rules(Refuses.Is), ", "), "the rules that were not checked")
		d.OverrideProblem = "The override on the ClusterVersion does not cover " + uncovered + "."
	}
}

// waives returns the rules that the request's override waives if the user has permission, and what is wrong with the override.
func (r *Request) waives(u update.Update) (waived []string, problem string) {
	override := r.override()
	waived, problem = override.Waives(u.Request)
	switch {
	case len(waived) == 0:
	case r.overrideHasExpired():
		return nil, fmt.Sprintf("the override is for an update from %q, which is not the current release", text.Short(override.From))
	case override.From == "" && u.GoesBack() && slices.Contains(waived, rules.Downgrade.Name):
		// The override may be left over from the original update to this target, and Git may be requesting that target again.
		waived = slices.DeleteFunc(waived, func(name string) bool { return name == rules.Downgrade.Name })
		return waived, "an override of a downgrade needs the annotation " + v1alpha1.OverrideFromAnnotation
	}
	return waived, problem
}

// leavesToAPIServer reports whether a refusal is caused only by the guard being unable to check the user's permission.
// The API server has made the same check to choose a webhook entry. The guard then fails the call, so that the
// failurePolicy of that entry applies. A request that fails open for every user, such as a patch update, must be answered here.
func (p *Policy) leavesToAPIServer(request *Request, u update.Update, snapshot *cluster.Snapshot) bool {
	if !request.AsksForUpdate() {
		// The request only writes an override, so only the permission can refuse it.
		_, err := request.MayOverride()
		return err != nil
	}
	if !request.FailsOpen(true) || request.FailsOpen(false) {
		return false
	}
	waived, _ := request.waives(u)
	if len(waived) == 0 {
		return false
	}
	if _, err := request.MayOverride(); err == nil {
		return false
	}
	ifPermitted := p.judgeWrite(u, snapshot, waived)
	return !ifPermitted.Has(Refuses.Is)
}

// checkPermission reports whether the user may override. If not, it records why.
func (d *Decision) checkPermission(request *Request) bool {
	user := strconv.Quote(text.Short(request.User))
	held, err := request.MayOverride()
	switch {
	case err != nil:
		d.WhyNotPermitted = fmt.Sprintf("upgrade-guard could not check whether user %s may override (%s)", user, text.Short(err.Error()))
	case !held:
		d.WhyNotPermitted = fmt.Sprintf("user %s does not have permission to override. An override needs the verb override on upgradepolicies/cluster, which the ClusterRole upgrade-guard-override grants", user)
	}
	return d.WhyNotPermitted == ""
}

func (d *Decision) summarize(request *Request) v1alpha1.Decision {
	s := v1alpha1.Decision{Time: metav1.NewTime(request.Time), User: rules.Plain(text.Short(request.User)), Verdict: v1alpha1.Allow}
	if request.AsksForUpdate() {
		s.Target = rules.Plain(d.Verdict.Update.Name())
		s.Rules = d.Verdict.Rules(AnyEffect)
		s.BlockedBy = d.Verdict.Rules(Refuses.Is)
		s.WouldBeBlockedBy = d.Verdict.Rules(Effect.IsAudited)
		s.Overridden = d.Verdict.Rules(Overridden.Is)
		s.Forced = d.Verdict.Update.Request.Force
		s.Verdict = d.Verdict.Outcome().Answer()
		s.WouldDeny = d.Verdict.WouldDeny()
	}
	d.applyForbiddenWrite(&s)
	if d.Verdict.Has(Overridden.Is) {
		s.OverrideReason = request.override().Summary().Reason
		s.ApprovedBy = rules.Plain(text.Short(d.approver))
	}
	return s
}

func (d *Decision) applyForbiddenWrite(s *v1alpha1.Decision) {
	switch {
	case d.ForbiddenWrite == Refuses:
		s.Verdict = v1alpha1.Deny
		s.WouldDeny = false
	case d.ForbiddenWrite == Audited && s.Verdict != v1alpha1.Deny:
		s.Verdict = v1alpha1.Warn
		s.WouldDeny = true
	}
}

// withholdCauses keeps the names of the rules that lacked data, and removes the causes, because an error can name an object.
func (u *Unchecked) withholdCauses() {
	names := u.Rules()
	*u = nil
	for _, name := range names {
		u.add(name, rules.MissingData{Cause: rules.Withheld})
	}
}
