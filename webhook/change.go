package webhook

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kjson "k8s.io/apimachinery/pkg/util/json"
)

// change is a decoded request to update the ClusterVersion.
type change struct {
	*admissionv1.AdmissionRequest
	old configv1.ClusterVersion
	new struct {
		metav1.ObjectMeta `json:"metadata"`
		Spec              configv1.ClusterVersionSpec `json:"spec"`
	}
}

func decode(req *admissionv1.AdmissionRequest) (*change, error) {
	c := &change{AdmissionRequest: req}
	if len(req.OldObject.Raw) == 0 {
		return nil, errors.New("the review has no old object, so the cluster's version and history are not known")
	}
	if len(req.Object.Raw) == 0 {
		return nil, errors.New("the review has no object")
	}
	if err := kjson.Unmarshal(req.OldObject.Raw, &c.old); err != nil {
		return nil, fmt.Errorf("the review's old object is not a ClusterVersion: %w", err)
	}
	if err := kjson.Unmarshal(req.Object.Raw, &c.new); err != nil {
		return nil, fmt.Errorf("the review's object is not a ClusterVersion: %w", err)
	}
	return c, nil
}

func (c *change) isDryRun() bool { return c.DryRun != nil && *c.DryRun }

// fromManifest reports whether the change seems to come from a file, because it is an apply or a controller sent it.
func (c *change) fromManifest() bool {
	var options metav1.UpdateOptions
	_ = kjson.Unmarshal(c.Options.Raw, &options) // Options that do not decode only remove a hint from the denial.
	serverSide := slices.ContainsFunc(c.new.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Manager == options.FieldManager && entry.Operation == metav1.ManagedFieldsOperationApply
	})
	clientSide := c.new.Annotations[corev1.LastAppliedConfigAnnotation] != ""
	byController := strings.HasPrefix(c.UserInfo.Username, "system:serviceaccount:")
	return serverSide || clientSide || byController
}
