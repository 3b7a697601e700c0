package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// These are the types of the conditions of the policy.
const (
	ConditionValid                = "Valid"
	ConditionNextMinorAllowed     = "NextMinorAllowed"
	ConditionFailurePolicyMatches = "FailurePolicyMatches"
	ConditionGuarding             = "Guarding"
)

// Verdict is the answer of the guard: allow (no problems found), warn (admitted with warnings) or deny.
type Verdict string

// These are the verdicts.
const (
	Allow Verdict = "allow"
	Warn  Verdict = "warn"
	Deny  Verdict = "deny"
)

// UpgradePolicyStatus holds the current assessment of the cluster and the most recent decisions of the guard.
type UpgradePolicyStatus struct {
	// mode is the global mode that is in force. It is spec.mode if that is set, and otherwise the --mode flag of the guard.
	// +optional
	Mode Mode `json:"mode,omitempty"`

	// version is the release and the commit of the guard that wrote this status.
	// +optional
	Version string `json:"version,omitempty"`

	// updates is the assessment of the cluster. It has an entry for a stored request that the cluster has not accepted,
	// for the newest available patch (z-stream) update, for the next minor update, and for the update in progress.
	// +listType=atomic
	// +optional
	Updates []AssessedUpdate `json:"updates,omitempty"`

	// recent holds the last 20 decisions, newest first.
	// +listType=atomic
	// +optional
	Recent []Decision `json:"recent,omitempty"`

	// override is the override that was last set on the ClusterVersion, and the user who approved it by setting it.
	// +optional
	Override *OverrideApproval `json:"override,omitempty"`

	// observedSpec identifies the spec that the guard last saw. The guard uses it to name the fields in the Event PolicyChanged.
	// +optional
	ObservedSpec *ObservedSpec `json:"observedSpec,omitempty"`

	// conditions has four types. Valid is True if every field of the spec can be used.
	// NextMinorAllowed is True if no rule would block the next minor update in the mode Enforce, apart from windows and freezes.
	// FailurePolicyMatches is True if the failure policy of the webhook suits the mode.
	// Guarding is True if a webhook configuration sends updates to the guard, and the API server has reached the guard in the last two minutes.
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// OverrideApproval records that a user who has permission to override has set an override. Long annotations are shortened.
type OverrideApproval struct {
	// target is the version or image that the override is for.
	Target string `json:"target"`

	// from is the release that the override is limited to.
	// +optional
	From string `json:"from,omitempty"`

	// rules is the comma-separated list of rules that the override waives, or "all".
	Rules string `json:"rules"`

	// reason is the reason that the user gave.
	Reason string `json:"reason"`

	// user is the full name of the user who last set or changed an annotation of the override.
	User string `json:"user"`

	// time is when the override was set.
	Time metav1.Time `json:"time"`

	// digest identifies the exact values of the annotations.
	Digest string `json:"digest"`
}

// ObservedSpec identifies one generation of the spec.
type ObservedSpec struct {
	// generation is the metadata.generation of the policy.
	Generation int64 `json:"generation"`

	// digests has a digest for each field that the spec sets.
	// +optional
	Digests map[string]string `json:"digests,omitempty"`
}

// AssessedUpdate is what the guard would answer if an update were requested now.
type AssessedUpdate struct {
	// occasion is StoredRequest, NewestPatch, NextMinor or UpdateInProgress.
	Type string `json:"occasion"`

	// target is a version, a minor version such as 4.19 if none of its releases is available, or an image whose version is not known.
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

	// findings holds what the rules found. If a rule has many findings, the first few are listed, and one entry counts the rest.
	// +listType=atomic
	// +optional
	Findings []Finding `json:"findings,omitempty"`

	// notChecked names the rules that can block and lacked data.
	// +listType=atomic
	// +optional
	NotChecked []string `json:"notChecked,omitempty"`

	// skipped holds the other rules that lacked data. These rules do not change the verdict.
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

	// total counts the pool's nodes, except for nodes that are joining the cluster or are exempt.
	Total int `json:"total"`

	// paused is true if the pool is paused.
	Paused bool `json:"paused"`
}

// SkippedRule is a rule that cannot block and that lacked some or all of its data.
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

	// reason is a stable CamelCase code for the kind of problem. The manual lists the reasons of each rule.
	// +optional
	Reason string `json:"reason"`

	// blocks is true if the finding refuses the update. For UpdateInProgress, it is true if the finding is blocking the update now.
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

	// user is the user who made the request.
	User string `json:"user"`

	// target is the requested version, or an image whose version is not known.
	Target string `json:"target"`

	// verdict is allow, warn or deny.
	Verdict Verdict `json:"verdict"`

	// rules names the rules that found something.
	// +listType=atomic
	// +optional
	Rules []string `json:"rules,omitempty"`

	// blockedBy names the rules that refused the request.
	// +listType=atomic
	// +optional
	BlockedBy []string `json:"blockedBy,omitempty"`

	// wouldBeBlockedBy names the rules that only audit mode kept from refusing the request.
	// +listType=atomic
	// +optional
	WouldBeBlockedBy []string `json:"wouldBeBlockedBy,omitempty"`

	// overridden names the rules that an override waived.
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

	// approvedBy is the user who set the override that waived a finding. It is not set if the guard did not see that write.
	// +optional
	ApprovedBy string `json:"approvedBy,omitempty"`

	// policyGeneration is the metadata.generation of the policy that the request was judged by.
	// +optional
	PolicyGeneration int64 `json:"policyGeneration,omitempty"`
}
