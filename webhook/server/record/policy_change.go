package record

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/cluster"
)

// observe returns the digest of each field that a policy's spec sets.
func observe(stored *v1alpha1.UpgradePolicy) *v1alpha1.ObservedSpec {
	// The spec was decoded from JSON, so neither call can fail.
	var fields map[string]json.RawMessage
	encoded, _ := json.Marshal(stored.Spec)
	_ = json.Unmarshal(encoded, &fields)

	observed := &v1alpha1.ObservedSpec{Generation: stored.Generation, Digests: map[string]string{}}
	for field, value := range fields {
		digest := sha256.Sum256(value)
		observed.Digests[field] = fmt.Sprintf("%x", digest[:16])
	}
	return observed
}

// changedFields lists the fields that were set, changed or removed.
func changedFields(before, after map[string]string) string {
	either := map[string]string{}
	maps.Copy(either, before)
	maps.Copy(either, after)
	var changed []string
	for _, field := range slices.Sorted(maps.Keys(either)) {
		if before[field] != after[field] {
			changed = append(changed, "spec."+field)
		}
	}
	if len(changed) == 0 {
		return "none"
	}
	return strings.Join(changed, ", ")
}

// recordEdit records how the spec differs from the spec that the status last described, and returns the new description.
// The comparison uses the status, so that it also finds an edit that was made while the guard was unavailable.
func (r *Recorder) recordEdit(stored *v1alpha1.UpgradePolicy) *v1alpha1.ObservedSpec {
	before, after := stored.Status.ObservedSpec, observe(stored)
	if before != nil && before.Generation != after.Generation {
		r.recordPolicyChange(stored, fmt.Sprint(after.Generation), fmt.Sprintf("The UpgradePolicy was changed from generation %d to %d; changed fields: %s",
			before.Generation, after.Generation, changedFields(before.Digests, after.Digests)))
	}
	return after
}

// recordReplacement records that a policy was deleted, that a policy was created, or both. Either policy may be nil.
func (r *Recorder) recordReplacement(deleted, created *v1alpha1.UpgradePolicy) {
	if deleted != nil {
		r.recordPolicyChange(deleted, "deleted", "The UpgradePolicy was deleted; removed fields: "+changedFields(observe(deleted).Digests, nil))
	}
	if created != nil {
		r.recordPolicyChange(created, "created", "The UpgradePolicy was created; set fields: "+changedFields(nil, observe(created).Digests))
	}
}

// recordPolicyChange leaves the Event PolicyChanged. Its name depends only on the policy and the change, so the API
// server stores one Event however many replicas report the change.
func (r *Recorder) recordPolicyChange(stored *v1alpha1.UpgradePolicy, change, message string) {
	key := recordKey{policyChange: fmt.Sprintf("%s.%s.%s", name, stored.UID, change)}
	now := time.Now()
	if !r.claim(key, now) {
		return
	}
	r.log.Info("The policy was changed", "change", message)
	event := newEvent(key, now, "PolicyChanged", message)
	event.Name = key.policyChange
	event.InvolvedObject = corev1.ObjectReference{
		APIVersion: v1alpha1.GroupVersion.String(),
		Kind:       cluster.PolicyKind.Kind,
		Name:       v1alpha1.PolicyName,
		UID:        stored.UID,
	}
	r.enqueue(&delivery{event: event})
}
