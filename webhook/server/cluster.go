package server

import (
	"context"
	"errors"

	configv1 "github.com/openshift/api/config/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/apiclient"
	"github.com/upgrade-guard/upgrade-guard/webhook/apiclient/view"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
)

// currentView is an alias, so that the name of the embedded field does not hide the method View.
type currentView = view.View

// liveCluster implements webhook.Cluster. It combines the cached view with the API calls that an admission request
// may need.
type liveCluster struct {
	*currentView
	*recentVersions
	client client.Client
}

func (c liveCluster) Signatures(ctx context.Context) ([]corev1.ConfigMap, error) {
	return apiclient.Signatures(ctx, c.client)
}

func (c liveCluster) MayOverride(ctx context.Context, user authenticationv1.UserInfo) (bool, error) {
	overridePolicy := authorizationv1.SubjectAccessReviewSpec{
		ResourceAttributes: &authorizationv1.ResourceAttributes{
			Verb:     "override",
			Group:    v1alpha1.GroupVersion.Group,
			Resource: cluster.PolicyKind.GVR.Resource,
			Name:     v1alpha1.PolicyName,
		},
	}
	return allows(ctx, c.client, user, overridePolicy)
}

// watchedSource passes each ClusterVersion that the view's watch receives to the recent versions.
type watchedSource struct {
	view.Source
	versions *recentVersions
}

func (s watchedSource) Watch(ctx context.Context, resource *kind.Resource, resourceVersion string) (watch.Interface, error) {
	events, err := s.Source.Watch(ctx, resource, resourceVersion)
	if err != nil || resource != cluster.VersionKind.Resource {
		return events, err
	}
	// The watch delivers only later changes. If this read fails, the next review reads again.
	go func() { _ = s.versions.reread(ctx) }()
	return watch.Filter(events, func(event watch.Event) (watch.Event, bool) {
		if cv, ok := event.Object.(*configv1.ClusterVersion); ok && (event.Type == watch.Added || event.Type == watch.Modified) {
			s.versions.add(cv.DeepCopy())
		}
		return event, true
	}), nil
}

func newRecentVersions(c client.Reader) *recentVersions {
	return &recentVersions{get: func(ctx context.Context) (*configv1.ClusterVersion, error) {
		var list configv1.ClusterVersionList // The guard has permission to list, but not to get.
		if err := c.List(ctx, &list, client.MatchingFields{metav1.ObjectNameField: cluster.VersionKind.Only.Name}); err != nil {
			return nil, err
		}
		if len(list.Items) == 0 {
			return nil, errors.New("there is no ClusterVersion")
		}
		return &list.Items[0], nil
	}}
}
