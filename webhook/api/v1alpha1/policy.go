package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// UpgradePolicy configures how upgrade-guard checks changes to spec.desiredUpdate of the ClusterVersion. Its status
// shows the guard's current assessment of the cluster. A cluster can have one UpgradePolicy, which must be named
// "cluster". The policy is optional. The guard never creates it and never changes its spec.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster
// +kubebuilder:subresource:status
// +kubebuilder:validation:XValidation:rule="self.metadata.name == 'cluster'",message="a cluster can have only one UpgradePolicy, and its name must be 'cluster'"
// +kubebuilder:printcolumn:name="Mode",type=string,JSONPath=`.status.mode`
// +kubebuilder:printcolumn:name="Valid",type=string,JSONPath=`.status.conditions[?(@.type=="Valid")].status`
// +kubebuilder:printcolumn:name="Update",type=string,JSONPath=`.status.updates[?(@.occasion=="UpdateInProgress")].state`
// +kubebuilder:printcolumn:name="Next Minor",type=string,JSONPath=`.status.updates[?(@.occasion=="NextMinor")].target`
// +kubebuilder:printcolumn:name="Verdict",type=string,JSONPath=`.status.conditions[?(@.type=="NextMinorAllowed")].reason`
// +kubebuilder:printcolumn:name="Why",type=string,JSONPath=`.status.conditions[?(@.type=="NextMinorAllowed")].message`
// +kubebuilder:printcolumn:name="Guarding",type=string,JSONPath=`.status.conditions[?(@.type=="Guarding")].status`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type UpgradePolicy struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	// spec holds the settings that the cluster administrator chooses. Every field is optional.
	// +optional
	Spec UpgradePolicySpec `json:"spec,omitzero"`

	// status holds the guard's assessment of the cluster and its recent decisions. Only the guard writes it.
	// +optional
	Status UpgradePolicyStatus `json:"status,omitzero"`
}

// UpgradePolicyList is a list of UpgradePolicy objects.
//
// +kubebuilder:object:root=true
type UpgradePolicyList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	Items []UpgradePolicy `json:"items"`
}

// Mode determines what the guard does when a rule finds a blocking problem.
type Mode string

// The possible modes. Disabled is valid only for an individual rule.
const (
	Enforce  Mode = "Enforce"
	Audit    Mode = "Audit"
	Disabled Mode = "Disabled"
)

// UpgradePolicySpec holds the settings that the cluster administrator chooses.
type UpgradePolicySpec struct {
	// mode applies to every rule that does not set its own mode. With Enforce, the guard refuses a blocked update. With
	// Audit, the guard admits the update with a warning, and records that it would have been blocked. When mode is not set,
	// the guard's --mode flag applies.
	// +kubebuilder:validation:Enum=Enforce;Audit
	// +optional
	Mode Mode `json:"mode,omitempty"`

	// allowedVersions is a version constraint that the target of an update must satisfy, such as "<4.21, !=4.20.3". A comma
	// means "and", and || means "or". Write a range as "4.18 - 4.20", including the spaces. The pre-release part of the
	// target version is ignored.
	// If the constraint cannot be parsed or contains a pre-release version, minor updates are blocked and the Valid
	// condition is False.
	// Always quote the value in YAML, because YAML reads an unquoted !=4.20.3 as an empty string with a tag. To allow every
	// version, omit the field.
	// ---
	// The field is a pointer so that an empty string, which earlier schemas allowed, can be distinguished from an unset
	// field. The minimum length must not become a CEL rule. Before Kubernetes 1.30, a CEL rule would also reject status
	// updates of a policy that has an empty string.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=512
	// +optional
	AllowedVersions *string `json:"allowedVersions,omitempty"`

	// forbidForce, when true, refuses every request that sets spec.desiredUpdate.force, as oc adm upgrade --force does.
	// +optional
	ForbidForce bool `json:"forbidForce,omitempty"`

	// twoPersonOverrides, when true, requires that one user sets an override and that another user requests the update.
	// The override applies only if it matches status.override. The user who requests the update does not need permission
	// to override.
	// This setting has no effect while the guard is unavailable. One user who has permission to override can then still
	// request an update with an override of all rules.
	// +optional
	TwoPersonOverrides bool `json:"twoPersonOverrides,omitempty"`

	// windows lists the maintenance windows in which an update can be requested. When the list is empty, an update can be
	// requested at any time. A window limits only when the update is requested, so the update can continue after the window
	// closes. If a window cannot be parsed, minor updates are blocked and the Valid condition is False.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=32
	// +optional
	Windows []Window `json:"windows,omitempty"`

	// freezes lists periods in which no update can be requested, even during a maintenance window. If a freeze cannot be
	// parsed, minor updates are blocked and the Valid condition is False.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=64
	// +optional
	Freezes []Freeze `json:"freezes,omitempty"`

	// rules holds settings for individual rules.
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=32
	// +optional
	Rules []RuleSetting `json:"rules,omitempty"`

	// exemptions lists nodes or other objects that specific rules ignore.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=64
	// +optional
	Exemptions []Exemption `json:"exemptions,omitempty"`
}

// Window is a recurring maintenance window in which updates can be requested.
type Window struct {
	// schedule specifies when the window opens, in cron format: minute, hour, day of month, month and day of week. For
	// example, "0 22 * * SAT" means every Saturday at 22:00. All five fields must match, so "0 22 8-14 * SAT" means the
	// second Saturday of the month.
	// +kubebuilder:validation:Pattern=`\S`
	// +kubebuilder:validation:MaxLength=256
	// +required
	Schedule string `json:"schedule"`

	// duration is how long the window stays open, such as 90m or 48h. It is measured in elapsed time, so a change to or from
	// daylight saving time does not affect it.
	// +kubebuilder:validation:Pattern=`\S`
	// +kubebuilder:validation:MaxLength=64
	// +required
	Duration string `json:"duration"`

	// timeZone is the time zone of the schedule, such as Europe/Berlin. The default is UTC.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	TimeZone string `json:"timeZone,omitempty"`
}

// Freeze is a period in which no update can be requested.
type Freeze struct {
	// from is when the freeze begins, in RFC 3339 format, such as 2027-11-20T00:00:00Z.
	// +kubebuilder:validation:Pattern=`\S`
	// +kubebuilder:validation:MaxLength=64
	// +required
	From string `json:"from"`

	// until is when the freeze ends, in RFC 3339 format.
	// +kubebuilder:validation:Pattern=`\S`
	// +kubebuilder:validation:MaxLength=64
	// +required
	Until string `json:"until"`

	// reason is shown to users whose request is refused because of the freeze.
	// +kubebuilder:validation:MaxLength=1024
	// +optional
	Reason string `json:"reason,omitempty"`
}

// RuleSetting changes how one rule is applied.
//
// +kubebuilder:validation:XValidation:rule="self.name != 'unknown-target' || !has(self.mode) || self.mode != 'Disabled'",message="unknown-target cannot be Disabled, because the other rules need to know the target version"
type RuleSetting struct {
	// name is the name of the rule, as it appears in square brackets in the guard's messages.
	// ---
	// make generate replaces the placeholder with the names of the rules.
	// +kubebuilder:validation:Enum=ALL_RULES
	// +required
	Name string `json:"name"`

	// mode replaces spec.mode for this rule. The guard does not run a rule that is Disabled.
	// +kubebuilder:validation:Enum=Enforce;Audit;Disabled
	// +optional
	Mode Mode `json:"mode,omitempty"`

	// strict, when true, makes the warnings of this rule block the update. This also applies to patch (z-stream) updates.
	// +optional
	Strict bool `json:"strict,omitempty"`

	// overridable specifies whether an override can bypass this rule. When it is false, even an override of all rules does
	// not bypass the rule. The default is true.
	// +optional
	Overridable *bool `json:"overridable,omitempty"`
}

// Exemption makes specific rules ignore a set of nodes or other objects.
//
// +kubebuilder:validation:XValidation:rule="(has(self.nodeSelector) && (has(self.nodeSelector.matchLabels) && size(self.nodeSelector.matchLabels) > 0 || has(self.nodeSelector.matchExpressions) && size(self.nodeSelector.matchExpressions) > 0)) != has(self.objects)",message="must have either objects or a non-empty nodeSelector, but not both. To exempt everything, disable the rule"
// +kubebuilder:validation:XValidation:rule="has(self.objects) || self.rules.all(r, r in [NODE_RULES])",message="nodeSelector can be used only with the rules NODE_RULES"
// +kubebuilder:validation:XValidation:rule="!has(self.objects) || self.rules.all(r, r in [OBJECT_RULES])",message="objects can be used only with the rules OBJECT_RULES"
type Exemption struct {
	// nodeSelector selects the nodes to exempt. Set either nodeSelector or objects, but not both. If the selector cannot be
	// parsed, it exempts nothing and the Valid condition is False.
	// +optional
	NodeSelector metav1.LabelSelector `json:"nodeSelector,omitzero"`

	// objects lists patterns for the objects to exempt, such as "ci/*". Each pattern is matched against the object names in
	// a finding, which have the form NAMESPACE/NAME or NAME. A * does not match the slash. If a pattern cannot be parsed, it
	// exempts nothing and the Valid condition is False.
	// +listType=atomic
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:items:Pattern=`\S`
	// +kubebuilder:validation:items:MaxLength=512
	// +optional
	Objects []string `json:"objects,omitzero"`

	// rules lists the rules that ignore the selected nodes or objects. Only rules that check nodes or report objects can be
	// listed.
	// +listType=set
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:items:Enum=EXEMPTABLE_RULES
	// +required
	Rules []string `json:"rules"`

	// reason explains to other administrators why the exemption exists.
	// +kubebuilder:validation:Pattern=`\S`
	// +kubebuilder:validation:MaxLength=1024
	// +required
	Reason string `json:"reason"`

	// expires is when the exemption ends, such as 2027-03-01T00:00:00Z. When it is not set, the exemption never expires.
	// ---
	// The pattern is needed because the date-time format also allows values that Go cannot decode.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Format=date-time
	// +kubebuilder:validation:Pattern=`^[1-9]\d{3}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-][01]\d:[0-5]\d)$`
	// +optional
	Expires *metav1.Time `json:"expires,omitempty"`
}
