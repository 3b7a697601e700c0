package apiclient

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
)

// Read reads a kind once, for a user. The listing's coverage tells of any failure.
// The error is set too, unless the cause is a missing right or a missing API.
func (r *Reader) Read(ctx context.Context, resource *kind.Resource) (kind.Listing, error) {
	items, err := r.read(ctx, resource)
	switch {
	case err == nil:
		return kind.NewListing(items, kind.Coverage{}), nil
	case apierrors.IsNotFound(err):
		return kind.Listing{Coverage: NoAPI(resource)}, nil
	case apierrors.IsForbidden(err):
		why := "you lack the right to " + describeRead(resource)
		return kind.Listing{Coverage: kind.Coverage{Extent: kind.Missing, Why: why}}, nil
	default:
		err = fmt.Errorf("cannot %s: %w", describeRead(resource), err)
		return kind.Listing{Coverage: kind.Coverage{Extent: kind.Missing, Why: err.Error()}}, err
	}
}

// read gets a kind that is declared with a name, since the right to list it may be missing, and lists any other.
func (r *Reader) read(ctx context.Context, resource *kind.Resource) ([]kind.Item, error) {
	if resource.Only.Name == "" {
		list, err := r.List(ctx, resource)
		return list.Items, err
	}
	item, err := r.Get(ctx, resource)
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	return []kind.Item{item}, err
}

// describeRead puts a read in the terms of RBAC, such as "list pods".
func describeRead(resource *kind.Resource) string {
	words := "list " + resource.GVR.GroupResource().String()
	if resource.Only.Name != "" {
		words = "get " + resource.GVR.GroupResource().String()
	}
	if resource.Only.Namespace != "" {
		words += " in " + resource.Only.Namespace
	}
	return words
}

// HasNamespace reports whether a namespace exists, for a user who may list its pods. Listing them succeeds even if it does not.
func (r *Reader) HasNamespace(ctx context.Context, name string) (bool, error) {
	err := r.client.Get(ctx, client.ObjectKey{Name: name}, &corev1.Namespace{})
	switch {
	case err == nil:
		return true, nil
	case apierrors.IsNotFound(err):
		return false, nil
	case apierrors.IsForbidden(err) && apierrors.IsForbidden(r.client.List(ctx, &corev1.PodList{}, client.Limit(1))):
		// The user may not list all pods, so the right to list these comes from a RoleBinding within the namespace.
		return true, nil
	default:
		return false, err
	}
}
