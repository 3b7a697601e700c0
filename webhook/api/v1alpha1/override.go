package v1alpha1

// The annotations on the ClusterVersion that make up an override.
const (
	OverrideAnnotation       = "upgradeguard.io/override"
	OverrideRulesAnnotation  = "upgradeguard.io/override-rules"
	OverrideReasonAnnotation = "upgradeguard.io/override-reason"
	// OverrideFromAnnotation is optional. With it, the override counts only while that is the current release.
	OverrideFromAnnotation = "upgradeguard.io/override-from"
)
