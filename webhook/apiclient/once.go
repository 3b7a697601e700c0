package apiclient

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
)

// Read reads all objects of a kind once, on behalf of a user. Every failure is described in the listing's coverage. Read
// also returns an error, unless the cause is a missing permission or an API that the cluster does not serve.
func (r *Reader) Read(ctx context.Context, resource *kind.Resource) (kind.Listing, error) {
	items, err := r.read(ctx, resource)
	if err != nil {
		return Unread(resource, err)
	}
	return kind.NewListing(items, kind.Coverage{}), nil
}

// Unread returns what Read returns when reading a kind fails with err.
func Unread(resource *kind.Resource, err error) (kind.Listing, error) {
	switch {
	case apierrors.IsNotFound(err):
		return kind.Listing{Coverage: NoAPI(resource)}, nil
	case apierrors.IsForbidden(err):
		why := "you do not have permission to " + describeRead(resource)
		return kind.Listing{Coverage: kind.Coverage{Extent: kind.Missing, Why: why}}, nil
	default:
		err = fmt.Errorf("cannot %s: %w", describeRead(resource), err)
		return kind.Listing{Coverage: kind.Coverage{Extent: kind.Missing, Why: err.Error()}}, err
	}
}

// read uses get for a kind that is declared with an object name, because the user may not have permission to list that
// kind. It uses list for all other kinds.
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

// describeRead describes a read as an RBAC verb and resource, such as "list pods".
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

// HasNamespace reports whether a namespace exists. The user must have permission to list the pods in that namespace. A
// separate check is needed because listing pods also succeeds in a namespace that does not exist.
func (r *Reader) HasNamespace(ctx context.Context, name string) (bool, error) {
	err := r.client.Get(ctx, client.ObjectKey{Name: name}, &corev1.Namespace{})
	switch {
	case err == nil:
		return true, nil
	case apierrors.IsNotFound(err):
		return false, nil
	case apierrors.IsForbidden(err) && apierrors.IsForbidden(r.client.List(ctx, &corev1.PodList{}, client.Limit(1))):
		// The user cannot list pods cluster-wide. The permission to list them in this namespace must therefore come from a
		// RoleBinding in the namespace, so the namespace exists.
		return true, nil
	default:
		return false, err
	}
}
