package cluster

import (
	"cmp"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	operatorv1 "github.com/openshift/api/operator/v1"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
)

// UpgradeableTo is the annotation with which an admin states that the cloud credentials are ready for a version.
const UpgradeableTo = "cloudcredential.openshift.io/upgradeable-to"

var credentialsKind = kind.Declare(kind.Resource{
	GVR:      operatorv1.GroupVersion.WithResource("cloudcredentials"),
	Kind:     "CloudCredential",
	Only:     theCluster,
	Optional: true,
	Fields:   kind.Fields{"metadata": {"annotations": kind.FieldSet(UpgradeableTo)}, "spec": kind.FieldSet("credentialsMode")},
}, func(c *operatorv1.CloudCredential) Credentials {
	return Credentials{Manual: c.Spec.CredentialsMode == operatorv1.CloudCredentialsModeManual, UpgradeableTo: c.Annotations[UpgradeableTo]}
})

// platformsWithoutCredentials have no cloud account whose permissions a release could change.
var platformsWithoutCredentials = []configv1.PlatformType{configv1.NonePlatformType, configv1.BareMetalPlatformType, configv1.ExternalPlatformType}

// Credentials says how the cluster's cloud credentials are maintained.
type Credentials struct {
	// Manual is true if the admin must update the credentials before every minor update.
	Manual bool
	// UpgradeableTo is the value of the annotation with that name.
	UpgradeableTo string
}

// Credentials returns the zero value if the cluster has no cloud credentials, or if the CloudCredential was not read.
func (s *Snapshot) Credentials() Credentials {
	if slices.Contains(platformsWithoutCredentials, s.Infrastructure().Platform) {
		return Credentials{}
	}
	return cmp.Or(credentialsKind.In(s.Listings)...)
}
