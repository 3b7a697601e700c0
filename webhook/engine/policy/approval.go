package policy

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
)

// Matches reports whether an approval was given for exactly these annotations.
func (o Override) Matches(approval *v1alpha1.OverrideApproval) bool {
	return approval != nil && approval.Digest == o.digest()
}

func (o Override) digest() string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q", []string{o.Target, o.From, o.Rules, o.Reason})))
}

// approval returns the record that the user of this request has set its override.
func (r *Request) approval() *v1alpha1.OverrideApproval {
	at := overrideWrittenAt(r.ManagedFields)
	if at.IsZero() {
		at = r.Time
	}
	shown := r.override().Summary()
	return &v1alpha1.OverrideApproval{
		Target: shown.Target,
		From:   shown.From,
		Rules:  shown.Rules,
		Reason: shown.Reason,
		User:   r.User,
		Time:   metav1.NewTime(at),
		Digest: r.override().digest(),
	}
}

// approver returns the user who set the override of the request, or "" if the guard did not see that write.
func (r *Request) approver() (string, error) {
	if r.WritesOverride() {
		return r.User, nil
	}
	stored, err := r.StoredPolicy()
	if err != nil || stored == nil {
		return "", err
	}
	approval := stored.Status.Override
	// The same annotations may have been removed and written again while the guard was unavailable.
	if !r.override().Matches(approval) || overrideWrittenAt(r.Stored.ManagedFields).After(approval.Time.Time) {
		return "", nil
	}
	return approval.User, nil
}

// overrideWrittenAt returns the latest time at which an override annotation can have been written, or zero if that is
// not known. The API server keeps one time for all fields of a field manager, so the real write may be older.
func overrideWrittenAt(entries []metav1.ManagedFieldsEntry) time.Time {
	keys := []string{v1alpha1.OverrideAnnotation, v1alpha1.OverrideFromAnnotation, v1alpha1.OverrideRulesAnnotation, v1alpha1.OverrideReasonAnnotation}
	owned := map[string][]time.Time{}
	for _, entry := range entries {
		var fields struct {
			Metadata struct {
				Annotations map[string]struct{} `json:"f:annotations"`
			} `json:"f:metadata"`
		}
		if entry.Time == nil || entry.FieldsV1 == nil || kjson.Unmarshal(entry.FieldsV1.GetRawBytes(), &fields) != nil {
			continue
		}
		for _, key := range keys {
			if _, owns := fields.Metadata.Annotations["f:"+key]; owns {
				owned[key] = append(owned[key], entry.Time.Time)
			}
		}
	}
	var latest time.Time
	for _, times := range owned {
		// A manager that applies an unchanged value becomes another owner, so the earliest owner wrote the value.
		if written := slices.MinFunc(times, time.Time.Compare); written.After(latest) {
			latest = written
		}
	}
	return latest
}

// authorize returns the approver of the request's override, if known, and why the user cannot use the override, if so.
func (d *Decision) authorize(request *Request) (approver, problem string) {
	if !d.NeedsTwoPeople {
		d.checkPermission(request)
	}
	approver, err := request.approver()
	// The policy that was just read can be newer than the view, which may never have been able to read a policy.
	if stored, _ := request.StoredPolicy(); stored != nil && stored.Spec.TwoPersonOverrides {
		d.NeedsTwoPeople = true
	}
	const rule = "the policy requires two people for an override, and "
	switch {
	case !d.NeedsTwoPeople:
		return approver, d.WhyNotPermitted
	case err != nil:
		return "", rule + "upgrade-guard could not read who approved this override (" + text.Short(err.Error()) + "). Try again in a minute"
	case request.WritesOverride():
		return "", rule + "this request both sets the override and asks for the update. Set the override first, and then ask another user to request the update"
	case approver == "":
		return "", rule + "no approval is recorded for these annotations. Either they were written while upgrade-guard was unavailable, " +
			"or the tool that wrote them has changed the ClusterVersion again. " +
			"Ask a user who has permission to override to set the override again, with a different reason"
	case approver == request.User:
		return "", rule + "user " + strconv.Quote(text.Short(approver)) + " approved this override. Ask another user to request the update"
	default:
		return approver, ""
	}
}

// ApprovalNotStored changes a decision whose Approval could not be stored. If the policy requires two people, nobody
// could use that override, so its write is refused. Otherwise the verdict stays the same.
func (p *Policy) ApprovalNotStored(d *Decision, err error) {
	d.Approval = nil
	d.WhyNotRecorded = "upgrade-guard could not record the approval in the status of the policy (" + text.Short(err.Error()) + ")"
	if d.NeedsTwoPeople {
		d.WhyNotPermitted = "the policy requires two people for an override, and " + d.WhyNotRecorded + ". Try again in a minute"
		d.ForbiddenWrite = p.effectOfRefusal("", false)
		d.applyForbiddenWrite(&d.Summary)
	}
}
