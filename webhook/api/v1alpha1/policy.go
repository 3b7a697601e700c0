package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// UpgradePolicy tunes how upgrade-guard judges changes to the ClusterVersion's spec.desiredUpdate,
// and shows in its status what the guard would say today. There is one, named "cluster".
// The guard works without it, and never creates it or writes its spec.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster
// +kubebuilder:subresource:status
// +kubebuilder:validation:XValidation:rule="self.metadata.name == 'cluster'",message="a cluster has one UpgradePolicy, and its name must be 'cluster'"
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

	// spec is the cluster admin's. Every field is optional.
	// +optional
	Spec UpgradePolicySpec `json:"spec,omitzero"`

	// status is written by the guard.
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

// Mode says what becomes of a finding that blocks.
type Mode string

// The modes. Only a rule can be Disabled.
const (
	Enforce  Mode = "Enforce"
	Audit    Mode = "Audit"
	Disabled Mode = "Disabled"
)

// UpgradePolicySpec is what the cluster admin decides.
type UpgradePolicySpec struct {
	// mode applies to every rule that has none of its own. Enforce refuses a blocked update.
	// Audit admits it, with a warning and a record that it would have been blocked.
	// When unset, the guard's --mode flag decides.
	// +kubebuilder:validation:Enum=Enforce;Audit
	// +optional
	Mode Mode `json:"mode,omitempty"`

	// allowedVersions limits targets to a version constraint, such as "<4.21, !=4.20.3".
	// A comma means "and", and || means "or". A target's pre-release part is ignored.
	// A range is written "4.18 - 4.20", with the spaces.
	// A constraint that does not parse, or has a pre-release part, blocks minor updates and sets the condition Valid=False.
	// Quote it in YAML, where an unquoted !=4.20.3 is a tag on an empty string. To allow any version, leave the field out.
	// ---
	// It is a pointer so that an empty one, which earlier schemas admitted, can be told from none.
	// The minimum must not become a CEL rule: before Kubernetes 1.30, that would refuse status writes to such a policy.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=512
	// +optional
	AllowedVersions *string `json:"allowedVersions,omitempty"`

	// forbidForce refuses any request that has force, as oc adm upgrade --force sets it.
	// +optional
	ForbidForce bool `json:"forbidForce,omitempty"`

	// windows are the only times at which an update may be requested. With none, it may be at any time.
	// They govern the request, not how long the update then runs.
	// One that does not parse blocks minor updates and sets the condition Valid=False.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=32
	// +optional
	Windows []Window `json:"windows,omitempty"`

	// freezes are periods in which no update may be requested, even in a window.
	// One that does not parse blocks minor updates and sets the condition Valid=False.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=64
	// +optional
	Freezes []Freeze `json:"freezes,omitempty"`

	// rules changes how single rules are applied.
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=32
	// +optional
	Rules []RuleSetting `json:"rules,omitempty"`

	// exemptions make some rules ignore some nodes, or some other objects.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=64
	// +optional
	Exemptions []Exemption `json:"exemptions,omitempty"`
}

// Window is a time, repeated on a schedule, in which updates may be requested.
type Window struct {
	// schedule says when the window opens, in cron's five fields: minute, hour, day of month, month and day of week.
	// "0 22 * * SAT" is Saturdays at 22:00. All five must match, so "0 22 8-14 * SAT" is the second Saturday of the month.
	// +kubebuilder:validation:Pattern=`\S`
	// +kubebuilder:validation:MaxLength=256
	// +required
	Schedule string `json:"schedule"`

	// duration is how long it stays open, such as 90m or 48h. It is elapsed time, whatever the clocks do meanwhile.
	// +kubebuilder:validation:Pattern=`\S`
	// +kubebuilder:validation:MaxLength=64
	// +required
	Duration string `json:"duration"`

	// timeZone is the schedule's, such as Europe/Berlin. When unset, it is UTC.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	TimeZone string `json:"timeZone,omitempty"`
}

// Freeze is a period in which no update may be requested.
type Freeze struct {
	// from is when the freeze begins, in RFC 3339, such as 2027-11-20T00:00:00Z.
	// +kubebuilder:validation:Pattern=`\S`
	// +kubebuilder:validation:MaxLength=64
	// +required
	From string `json:"from"`

	// until is when it ends, in the same form.
	// +kubebuilder:validation:Pattern=`\S`
	// +kubebuilder:validation:MaxLength=64
	// +required
	Until string `json:"until"`

	// reason is shown to whoever is refused.
	// +kubebuilder:validation:MaxLength=1024
	// +optional
	Reason string `json:"reason,omitempty"`
}

// RuleSetting changes how one rule is applied.
//
// +kubebuilder:validation:XValidation:rule="self.name != 'unknown-target' || !has(self.mode) || self.mode != 'Disabled'",message="unknown-target cannot be Disabled: no other rule can run without a target"
type RuleSetting struct {
	// name is the rule's name, as it appears in square brackets in the guard's answers.
	// ---
	// make generate puts the rules' names in place of the placeholder.
	// +kubebuilder:validation:Enum=ALL_RULES
	// +required
	Name string `json:"name"`

	// mode replaces the global mode for this rule. A Disabled rule is not run.
	// +kubebuilder:validation:Enum=Enforce;Audit;Disabled
	// +optional
	Mode Mode `json:"mode,omitempty"`

	// strict makes the rule's warnings block too, on patch updates as well.
	// +optional
	Strict bool `json:"strict,omitempty"`

	// overridable, if false, keeps any override from waiving the rule, even one of all rules. When unset, it is true.
	// +optional
	Overridable *bool `json:"overridable,omitempty"`
}

// Exemption makes some rules ignore some nodes, or some other objects.
//
// +kubebuilder:validation:XValidation:rule="(has(self.nodeSelector) && (has(self.nodeSelector.matchLabels) && size(self.nodeSelector.matchLabels) > 0 || has(self.nodeSelector.matchExpressions) && size(self.nodeSelector.matchExpressions) > 0)) != has(self.objects)",message="needs either objects or a nodeSelector, which must not be empty: to exempt everything, disable the rule"
// +kubebuilder:validation:XValidation:rule="has(self.objects) || self.rules.all(r, r in [NODE_RULES])",message="a nodeSelector exempts only from the rules NODE_RULES"
// +kubebuilder:validation:XValidation:rule="!has(self.objects) || self.rules.all(r, r in [OBJECT_RULES])",message="objects are exempt only from the rules OBJECT_RULES"
type Exemption struct {
	// nodeSelector selects the nodes. An exemption has either this or objects.
	// One that does not parse exempts nothing and sets the condition Valid=False.
	// +optional
	NodeSelector metav1.LabelSelector `json:"nodeSelector,omitzero"`

	// objects are patterns, such as "ci/*", for what findings list as their objects: NAMESPACE/NAME, or NAME alone.
	// A * does not match the slash. A pattern that does not parse exempts nothing and sets the condition Valid=False.
	// +listType=atomic
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:items:Pattern=`\S`
	// +kubebuilder:validation:items:MaxLength=512
	// +optional
	Objects []string `json:"objects,omitzero"`

	// rules names the rules that ignore them. Only rules that look at nodes, or that name objects, can be named.
	// +listType=set
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:items:Enum=EXEMPTABLE_RULES
	// +required
	Rules []string `json:"rules"`

	// reason tells the next admin why they are exempt.
	// +kubebuilder:validation:Pattern=`\S`
	// +kubebuilder:validation:MaxLength=1024
	// +required
	Reason string `json:"reason"`

	// expires is when the exemption ends, such as 2027-03-01T00:00:00Z. When unset, it does not.
	// ---
	// The date-time format alone admits spellings that Go cannot decode.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Format=date-time
	// +kubebuilder:validation:Pattern=`^[1-9]\d{3}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-][01]\d:[0-5]\d)$`
	// +optional
	Expires *metav1.Time `json:"expires,omitempty"`
}
