package webhook

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/upgrade-guard/upgrade-guard/webhook/policy"
)

// change is a decoded request to update the ClusterVersion.
type change struct {
	admission.Request
	old configv1.ClusterVersion
	// new has no status: the requester could have written anything there.
	new struct {
		metav1.ObjectMeta `json:"metadata"`
		Spec              configv1.ClusterVersionSpec `json:"spec"`
	}
}

func decode(req admission.Request) (*change, error) {
	c := &change{Request: req}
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

// requestsUpdate reports whether the change is one to judge. The webhook configuration's
// match conditions say the same, but API servers before OpenShift 4.15 ignore them.
func (c *change) requestsUpdate() bool {
	now, before := c.new.Spec.DesiredUpdate, c.old.Spec.DesiredUpdate
	if now == nil || now.Version == "" && now.Image == "" {
		return false
	}
	return before == nil || now.Version != before.Version || now.Image != before.Image ||
		now.Architecture != before.Architecture || now.Force != before.Force || now.Mode != before.Mode
}

func (c *change) override() policy.Override { return policy.OverrideIn(c.new.Annotations) }

func (c *change) writesOverride() bool {
	return c.override().WrittenOver(policy.OverrideIn(c.old.Annotations))
}

// overridePredatesRelease reports whether the override was last written before the cluster set out for its current release.
func (c *change) overridePredatesRelease() bool {
	var written time.Time
	for _, entry := range c.old.ManagedFields {
		if entry.Time != nil && entry.Time.After(written) && strings.Contains(entry.FieldsV1.GetRawString(), policy.OverrideAnnotation) {
			written = entry.Time.Time
		}
	}
	history := c.old.Status.History
	return !c.writesOverride() && !written.IsZero() && len(history) > 0 && written.Before(history[0].StartedTime.Time)
}

// fromManifest reports whether the change looks like a controller's or an apply, whose author edits a file.
func (c *change) fromManifest() bool {
	var options metav1.UpdateOptions
	_ = kjson.Unmarshal(c.Options.Raw, &options) // Without options there is no field manager, and no more than a hint is lost.
	serverSide := slices.ContainsFunc(c.new.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Manager == options.FieldManager && entry.Operation == metav1.ManagedFieldsOperationApply
	})
	clientSide := c.new.Annotations[corev1.LastAppliedConfigAnnotation] != ""
	return serverSide || clientSide || strings.HasPrefix(c.UserInfo.Username, "system:serviceaccount:")
}
