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
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/update"
)

var errStranger = errors.New("the review lacks the ClusterVersion's UID")

// Decision is the whole answer to a request. Whoever shows or records it decides nothing more.
type Decision struct {
	// Verdict is empty if the request asks for no update.
	Verdict Verdict
	// Summary has the outcome, in the form in which it is recorded.
	Summary v1alpha1.Decision
	// ForbiddenWrite is the effect of writing an override without the right to, or else zero.
	ForbiddenWrite Effect
	// WhyNotPermitted is set if the requester was asked for the right to override, and could not be shown to hold it.
	WhyNotPermitted string
	// OverrideFault says why an override that is present did not lift every block.
	OverrideFault string
	// Abstains is set if the guard should fail the call, and so leave the request to the API server.
	Abstains bool
}

// Decide answers a request.
func (p *Policy) Decide(request Request, snapshot *cluster.Snapshot) Decision {
	if request.Caller != VerifiedCaller {
		snapshot = snapshot.Anonymous()
	}
	if request.Caller == UnverifiedCaller {
		request.Signatures = func() ([]corev1.ConfigMap, error) { return nil, errStranger }
		request.MayOverride = func() (bool, error) { return false, errStranger }
	}
	request.MayOverride = sync.OnceValues(request.MayOverride)

	var d Decision
	if request.WritesOverride() && !d.checkRight(&request) {
		d.ForbiddenWrite = p.effectOfRefusal()
	}
	if request.AsksForUpdate() {
		d.Verdict = p.judgeWrite(request.Update(), snapshot, nil)
		p.applyOverride(&d, &request, snapshot)
	}
	if request.Caller == UnverifiedCaller {
		d.Verdict.withholdCauses()
	}
	d.Summary = d.summarize(&request)
	d.Abstains = d.Summary.Verdict == v1alpha1.Deny && p.leavesToAPIServer(&request, d.Verdict.Update, snapshot)
	return d
}

// judgeWrite judges an update that is about to be stored. With no status it could be a downgrade or skip a minor,
// and would start unattended once the cluster-version operator runs, so it has to wait as it would for a stale view.
func (p *Policy) judgeWrite(u update.Update, snapshot *cluster.Snapshot, waived []string) Verdict {
	v := p.Judge(u, snapshot, waived)
	i := slices.IndexFunc(v.Gaps, func(gap Gap) bool { return gap.Why == rules.NoStatus })
	if i < 0 {
		return v
	}
	for _, rule := range p.enabled {
		if !slices.Contains(v.Gaps[i].Rules, rule.Name) {
			continue
		}
		overridable := p.isOverridable(rule, rules.Input{Update: u})
		effect := effectOfBlock(u, p.modeOf(rule), overridable && slices.Contains(waived, rule.Name))
		v.StaleView = stricter(v.StaleView, effect)
		if effect == Blocks && !overridable {
			v.NotOverridable = append(v.NotOverridable, rule.Name)
		}
	}
	return v
}

// effectOfRefusal is the effect of a refusal that belongs to no rule.
func (p *Policy) effectOfRefusal() Effect {
	if p.Mode == v1alpha1.Audit {
		return Audited
	}
	return Blocks
}

// applyOverride judges again with the rules that an override waives. A request that needs no override is not held to one.
func (p *Policy) applyOverride(d *Decision, request *Request, snapshot *cluster.Snapshot) {
	override := request.override()
	u := d.Verdict.Update
	if override == (Override{}) || (!d.Verdict.Has(Blocks) && !d.Verdict.Has(Audited)) {
		return
	}
	waived, fault := request.waives(u)
	if len(waived) > 0 && !d.checkRight(request) {
		waived = nil
		fault = d.WhyNotPermitted
	}
	if len(waived) > 0 {
		d.Verdict = p.judgeWrite(u, snapshot, waived)
	}
	switch {
	case fault != "" && d.Verdict.Has(Overridden):
		d.OverrideFault = "does not count in full: " + fault
	case fault != "":
		d.OverrideFault = "does not count: " + fault
	case d.Verdict.Has(Blocks):
		d.OverrideFault = "does not cover " + cmp.Or(strings.Join(d.Verdict.Rules(Blocks), ", "), "the rules that were not checked")
	}
}

// waives returns the rules that the request's override waives if the requester has the right, and its fault, if any.
func (r *Request) waives(u update.Update) (waived []string, fault string) {
	override := r.override()
	waived, fault = override.Waives(u.Request)
	switch {
	case len(waived) == 0:
	case r.overrideHasLapsed():
		return nil, fmt.Sprintf("it is for an update from %q, which is not the cluster's release", Sanitized(override.from))
	case override.from == "" && u.GoesBack() && slices.Contains(waived, rules.Downgrade.Name):
		// It may be left over from the update to this target, and Git may be asking for that target again.
		waived = slices.DeleteFunc(waived, func(name string) bool { return name == rules.Downgrade.Name })
		return waived, "it lacks " + v1alpha1.OverrideFromAnnotation + ", without which no override covers going back"
	}
	return waived, fault
}

// leavesToAPIServer reports whether a refusal rests only on the guard's failure to check the requester's right.
// The API server has made the same check to choose an entry, so the call is made to fail, and that entry's failurePolicy applies.
// A request that fails open whoever sends it, as a patch does, has to be answered here.
func (p *Policy) leavesToAPIServer(request *Request, u update.Update, snapshot *cluster.Snapshot) bool {
	if !request.AsksForUpdate() {
		// The request only writes an override, so nothing but the right can be in its way.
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
	withRight := p.judgeWrite(u, snapshot, waived)
	return !withRight.Has(Blocks)
}

// checkRight reports whether the requester may override, and notes why not.
func (d *Decision) checkRight(request *Request) bool {
	user := strconv.Quote(Sanitized(request.User))
	held, err := request.MayOverride()
	switch {
	case err != nil:
		d.WhyNotPermitted = fmt.Sprintf("upgrade-guard could not check whether user %s may override (%s)", user, Sanitized(err.Error()))
	case !held:
		d.WhyNotPermitted = fmt.Sprintf("user %s lacks the verb override on upgradepolicies/cluster, which ClusterRole upgrade-guard-override grants", user)
	}
	return d.WhyNotPermitted == ""
}

func (d *Decision) summarize(request *Request) v1alpha1.Decision {
	s := v1alpha1.Decision{Time: metav1.NewTime(request.Time), User: Sanitized(request.User), Verdict: v1alpha1.Allow}
	if request.AsksForUpdate() {
		s.Target = d.Verdict.Update.Name()
		s.Rules = d.Verdict.Rules()
		s.BlockedBy = d.Verdict.Rules(Blocks)
		s.WouldBeBlockedBy = d.Verdict.Rules(Audited)
		s.Overridden = d.Verdict.Rules(Overridden)
		s.Forced = d.Verdict.Update.Request.Force
		s.Verdict = d.Verdict.Outcome().Answer()
		s.WouldDeny = d.Verdict.WouldDeny()
	}
	switch {
	case d.ForbiddenWrite == Blocks:
		s.Verdict = v1alpha1.Deny
		s.WouldDeny = false
	case d.ForbiddenWrite == Audited && s.Verdict != v1alpha1.Deny:
		s.Verdict = v1alpha1.Warn
		s.WouldDeny = true
	}
	if d.Verdict.Has(Overridden) {
		s.OverrideReason = request.override().Reason()
	}
	return s
}

// withholdCauses keeps which rules lacked data, and drops why, since an error can name an object.
func (v *Verdict) withholdCauses() {
	for _, gaps := range [][]Gap{v.Gaps, v.Skipped} {
		for i := range gaps {
			gaps[i].Why = "the cause is withheld, since " + errStranger.Error()
		}
	}
}
