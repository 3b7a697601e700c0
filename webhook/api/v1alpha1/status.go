package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// The types of the policy's conditions.
const (
	ConditionValid                = "Valid"
	ConditionNextMinorAllowed     = "NextMinorAllowed"
	ConditionFailurePolicyMatches = "FailurePolicyMatches"
	ConditionGuarding             = "Guarding"
)

// Verdict is the guard's answer: allow (no faults found), warn (admitted with warnings) or deny.
type Verdict string

// The verdicts.
const (
	Allow Verdict = "allow"
	Warn  Verdict = "warn"
	Deny  Verdict = "deny"
)

// UpgradePolicyStatus is what the guard would say today, and what it has said lately.
type UpgradePolicyStatus struct {
	// mode is the global mode in force: spec.mode, or else the guard's --mode flag.
	// +optional
	Mode Mode `json:"mode,omitempty"`

	// updates holds a standing verdict on the stored request while the cluster has not accepted it,
	// on the newest patch on offer, on the next minor, offered or not, and on the update under way, if there is one.
	// +listType=atomic
	// +optional
	Updates []AssessedUpdate `json:"updates,omitempty"`

	// recent holds the last 20 decisions, newest first.
	// +listType=atomic
	// +optional
	Recent []Decision `json:"recent,omitempty"`

	// conditions are Valid (every part of the spec is usable), NextMinorAllowed (enforcing would not
	// block the next minor, at a time that the windows and freezes allow),
	// FailurePolicyMatches (the webhook fails closed exactly when the mode is Enforce)
	// and Guarding (a webhook configuration sends requests to the guard).
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// AssessedUpdate is what the guard would answer if an update were requested now.
type AssessedUpdate struct {
	// occasion is StoredRequest, NewestPatch, NextMinor or UpdateInProgress.
	Type string `json:"occasion"`

	// target is a version, a bare minor if none of its releases is on offer, or an image that could not be named.
	Target string `json:"target"`

	// verdict is allow, warn or deny.
	Verdict Verdict `json:"verdict"`

	// state is set for UpdateInProgress: progressing, stuck, paused or unknown. A complete update has no entry.
	// +optional
	State string `json:"state,omitempty"`

	// pools is set for UpdateInProgress.
	// +listType=atomic
	// +optional
	Pools []PoolProgress `json:"pools,omitempty"`

	// wouldDeny is true if only audit mode keeps the update from being refused.
	// +optional
	WouldDeny bool `json:"wouldDeny,omitempty"`

	// findings holds what the rules found. Beyond a few for each rule, one entry counts the rest.
	// +listType=atomic
	// +optional
	Findings []Finding `json:"findings,omitempty"`

	// notChecked names the rules that can block, and lacked data.
	// +listType=atomic
	// +optional
	NotChecked []string `json:"notChecked,omitempty"`

	// skipped holds the other rules that lacked data. They change no verdict.
	// +listType=atomic
	// +optional
	Skipped []SkippedRule `json:"skipped,omitempty"`
}

// PoolProgress is how far an update has got in one MachineConfigPool.
type PoolProgress struct {
	// name is the name of the pool.
	Name string `json:"name"`

	// updated counts the nodes that run the pool's config and the release's kubelet.
	Updated int `json:"updated"`

	// total counts the pool's nodes, less those that are joining or exempt.
	Total int `json:"total"`

	// paused is true if the pool is paused.
	Paused bool `json:"paused"`
}

// SkippedRule is a rule that cannot block, and that lacked some or all of its data.
type SkippedRule struct {
	// rule is the name of the rule.
	Rule string `json:"rule"`

	// why says what could not be read.
	Why string `json:"why"`
}

// Finding is one problem that a rule found.
type Finding struct {
	// rule is the name of the rule.
	Rule string `json:"rule"`

	// blocks is true if the finding refuses the update or, for UpdateInProgress, holds it now.
	Blocks bool `json:"blocks"`

	// wouldBlock is true if only audit mode keeps the finding from refusing the update.
	// +optional
	WouldBlock bool `json:"wouldBlock,omitempty"`

	// message says what is wrong.
	Message string `json:"message"`

	// fix says what to do about it.
	// +optional
	Fix string `json:"fix"`
}

// Decision is the guard's answer to one request.
type Decision struct {
	// time is when the request was judged.
	Time metav1.Time `json:"time"`

	// since is set when the same refusal was repeated, and is the time of the first.
	// +optional
	Since *metav1.Time `json:"since,omitempty"`

	// user is who asked.
	User string `json:"user"`

	// target is the version asked for, or an image that could not be named.
	Target string `json:"target"`

	// verdict is allow, warn or deny.
	Verdict Verdict `json:"verdict"`

	// rules names the rules that found something.
	// +listType=atomic
	// +optional
	Rules []string `json:"rules,omitempty"`

	// blockedBy names those of the rules that refused the request.
	// +listType=atomic
	// +optional
	BlockedBy []string `json:"blockedBy,omitempty"`

	// wouldBeBlockedBy names those of the rules that only audit mode kept from refusing the request.
	// +listType=atomic
	// +optional
	WouldBeBlockedBy []string `json:"wouldBeBlockedBy,omitempty"`

	// overridden names those of the rules that an override waived.
	// +listType=atomic
	// +optional
	Overridden []string `json:"overridden,omitempty"`

	// wouldDeny is true if only audit mode kept the request from being refused.
	// +optional
	WouldDeny bool `json:"wouldDeny,omitempty"`

	// forced is true if the request had force.
	// +optional
	Forced bool `json:"forced,omitempty"`

	// overrideReason is the reason given for an override that waived a finding.
	// +optional
	OverrideReason string `json:"overrideReason,omitempty"`
}
