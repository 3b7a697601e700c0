// Package v1alpha1 holds the UpgradePolicy API.
//
// +kubebuilder:object:generate=true
// +groupName=upgradeguard.io
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// PolicyName is the required name of the UpgradePolicy. A cluster can have only one.
const PolicyName = "cluster"

// GroupVersion identifies this API.
var GroupVersion = schema.GroupVersion{Group: "upgradeguard.io", Version: "v1alpha1"}

// AddToScheme registers the API's types.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &UpgradePolicy{}, &UpgradePolicyList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
