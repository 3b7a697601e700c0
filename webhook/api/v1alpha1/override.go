package v1alpha1

// The annotations on the ClusterVersion that make up an override.
const (
	OverrideAnnotation       = "upgradeguard.io/override"
	OverrideRulesAnnotation  = "upgradeguard.io/override-rules"
	OverrideReasonAnnotation = "upgradeguard.io/override-reason"
	// OverrideFromAnnotation limits the override to the time during which the given version is the cluster's current
	// release. An override applies to a downgrade only if this annotation is set.
	OverrideFromAnnotation = "upgradeguard.io/override-from"
)
