package v1alpha1

// The annotations on the ClusterVersion that make up an override.
const (
	OverrideAnnotation       = "upgradeguard.io/override"
	OverrideRulesAnnotation  = "upgradeguard.io/override-rules"
	OverrideReasonAnnotation = "upgradeguard.io/override-reason"
	// OverrideFromAnnotation makes the override count only while that is the current release. Without it, none covers going back.
	OverrideFromAnnotation = "upgradeguard.io/override-from"
)
