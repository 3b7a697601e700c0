package server

import (
	"context"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/apiclient"
	"github.com/upgrade-guard/upgrade-guard/webhook/apiclient/view"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/cluster"
)

// currentView is an alias, so that the name of the embedded field does not hide the method View.
type currentView = view.View

// liveCluster implements webhook.Cluster. It combines the cached view with the two API calls that an admission request
// may need.
type liveCluster struct {
	*currentView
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
