package apiclient

import (
	"context"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
)

const (
	// pageSize is small because a single object can be as large as a megabyte, and decoding keeps about three copies of a
	// page in memory.
	pageSize    = 50
	pageTimeout = time.Minute
)

// Reader reads declared kinds from an API server.
type Reader struct {
	client client.WithWatch
	// raw is used to find out whether the cluster serves an API.
	raw   rest.Interface
	clock *serverClock
}

// NewReader returns a Reader for the given kinds. Like New, it does not contact the API server.
func NewReader(config *rest.Config, resources []*kind.Resource) (*Reader, error) {
	config = rest.CopyConfig(config)
	config.QPS = -1 // Rate limiting is not needed, because each kind has at most one request in flight.
	clock := &serverClock{}
	config.Wrap(clock.wrap)
	c, err := newClient(config, resources)
	if err != nil {
		return nil, err
	}
	apis, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return nil, err
	}
	return &Reader{client: c, raw: apis.RESTClient(), clock: clock}, nil
}

// List contains the objects of one kind at one resourceVersion.
type List struct {
	Items           []kind.Item
	ResourceVersion string
}

// Get returns the single object of a kind that is declared with an object name. It needs permission to get the object,
// but not to list the kind.
func (r *Reader) Get(ctx context.Context, resource *kind.Resource) (kind.Item, error) {
	object := r.newObject(resource, resource.GVK(), &metav1.PartialObjectMetadata{}, &unstructured.Unstructured{}).(client.Object)
	if err := r.client.Get(ctx, client.ObjectKey{Namespace: resource.Only.Namespace, Name: resource.Only.Name}, object); err != nil {
		return kind.Item{}, r.notFoundIfUnserved(ctx, resource, err)
	}
	return resource.Trim(object)
}

// List returns the current objects of a kind. Each page is trimmed before the next page is fetched. The error is
// NotFound if the cluster does not serve the kind.
func (r *Reader) List(ctx context.Context, resource *kind.Resource) (List, error) {
	if resource.OnlyNames != nil {
		return r.listByName(ctx, resource)
	}
	return r.list(ctx, resource, resource.Only, r.newList(resource), resource.Trim)
}

func (r *Reader) listByName(ctx context.Context, resource *kind.Resource) (List, error) {
	names, err := r.Versions(ctx, resource)
	if err != nil {
		return List{}, err
	}
	wanted := List{ResourceVersion: names.ResourceVersion}
	for _, item := range names.Items {
		if !resource.OnlyNames(item.Key.Name) {
			continue
		}
		only := kind.Selection{Namespace: item.Key.Namespace, Name: item.Key.Name}
		one, err := r.list(ctx, resource, only, r.newList(resource), resource.Trim)
		if err != nil {
			return List{}, err
		}
		wanted.Items = append(wanted.Items, one.Items...)
	}
	return wanted, nil
}

// Versions is like List, but fetches only metadata. Each item has only its key and its resourceVersion.
func (r *Reader) Versions(ctx context.Context, resource *kind.Resource) (List, error) {
	return r.list(ctx, resource, resource.Only, newMetadataList(resource), func(object metav1.Object) (kind.Item, error) {
		return kind.Item{Key: kind.KeyOf(object), ResourceVersion: object.GetResourceVersion()}, nil
	})
}

// CachedVersion returns the resourceVersion that the API server's watch cache has reached for a kind. A watch that has
// reached the same resourceVersion has not missed any event. The request selects a single name, so it is very cheap.
func (r *Reader) CachedVersion(ctx context.Context, resource *kind.Resource) (string, error) {
	page := newMetadataList(resource)
	only := kind.Selection{Namespace: metav1.NamespaceDefault, Name: "upgrade-guard"}
	err := r.page(ctx, page, selecting(only, metav1.ListOptions{ResourceVersion: "0"}))
	return page.GetResourceVersion(), err
}

// Watch starts a watch with bookmarks at the given resourceVersion. The objects in its events are not trimmed.
func (r *Reader) Watch(ctx context.Context, resource *kind.Resource, resourceVersion string) (watch.Interface, error) {
	options := metav1.ListOptions{ResourceVersion: resourceVersion, AllowWatchBookmarks: true}
	return r.client.Watch(ctx, r.newList(resource), selecting(resource.Only, options))
}

// list fetches all pages, and restarts from the first page when a continue token expires. It does not use client-go's
// pager, which would fall back to fetching all objects in one response.
func (r *Reader) list(ctx context.Context, resource *kind.Resource, only kind.Selection, empty client.ObjectList,
	trim func(metav1.Object) (kind.Item, error),
) (List, error) {
	var all List
	hasExpired := func(err error) bool { return apierrors.IsResourceExpired(err) || apierrors.IsGone(err) }
	err := retry.OnError(retry.DefaultRetry, hasExpired, func() error {
		all = List{}
		options := metav1.ListOptions{Limit: pageSize}
		for {
			page := empty.DeepCopyObject().(client.ObjectList)
			if err := r.page(ctx, page, selecting(only, options)); err != nil {
				return err
			}
			if err := all.add(page, trim); err != nil {
				return err
			}
			options.Continue = page.GetContinue()
			if options.Continue == "" {
				return nil
			}
		}
	})
	if err != nil {
		return List{}, r.notFoundIfUnserved(ctx, resource, err)
	}
	return all, nil
}

func (r *Reader) page(ctx context.Context, into client.ObjectList, options *client.ListOptions) error {
	ctx, cancel := context.WithTimeout(ctx, pageTimeout)
	defer cancel()
	return r.client.List(ctx, into, options)
}

func (l *List) add(page client.ObjectList, trim func(metav1.Object) (kind.Item, error)) error {
	l.ResourceVersion = page.GetResourceVersion()
	return meta.EachListItem(page, func(object runtime.Object) error {
		item, err := trim(object.(metav1.Object))
		l.Items = append(l.Items, item)
		return err
	})
}

// notFoundIfUnserved replaces a Forbidden error with NotFound if the cluster does not serve the API at all. This is
// needed because the API server checks permissions before it checks that a resource exists.
func (r *Reader) notFoundIfUnserved(ctx context.Context, resource *kind.Resource, err error) error {
	if !apierrors.IsForbidden(err) || resource.GVR.Group == "" {
		return err
	}
	if absent := r.raw.Get().AbsPath("/apis", resource.GVR.Group, resource.GVR.Version).Do(ctx).Error(); apierrors.IsNotFound(absent) {
		return absent
	}
	return err
}

// NoAPI returns the coverage of a kind that the cluster does not serve.
func NoAPI(resource *kind.Resource) kind.Coverage {
	return kind.Coverage{Extent: kind.NoAPI, Why: fmt.Sprintf("the cluster has no API for %s", resource.GVR.GroupResource())}
}

func selecting(only kind.Selection, options metav1.ListOptions) *client.ListOptions {
	options.LabelSelector = only.Labels
	if only.Name != "" { // An RBAC rule with resourceNames only allows lists that select that name.
		options.FieldSelector = fields.OneTermEqualSelector(metav1.ObjectNameField, only.Name).String()
	}
	return &client.ListOptions{Namespace: only.Namespace, Limit: options.Limit, Continue: options.Continue, Raw: &options}
}

func (r *Reader) newList(resource *kind.Resource) client.ObjectList {
	return r.newObject(resource, listKind(resource), &metav1.PartialObjectMetadataList{}, &unstructured.UnstructuredList{}).(client.ObjectList)
}

func newMetadataList(resource *kind.Resource) client.ObjectList {
	list := &metav1.PartialObjectMetadataList{}
	list.SetGroupVersionKind(listKind(resource))
	return list
}

// newObject returns an empty object or list to decode a response into. It returns metadata if the kind needs only
// metadata, the typed object if the scheme knows the kind, and generic otherwise.
func (r *Reader) newObject(resource *kind.Resource, gvk schema.GroupVersionKind, metadata, generic runtime.Object) runtime.Object {
	object, err := r.client.Scheme().New(gvk)
	if _, metadataOnly := resource.New().(*metav1.PartialObjectMetadata); metadataOnly {
		object = metadata
	} else if err != nil {
		object = generic
	}
	object.GetObjectKind().SetGroupVersionKind(gvk)
	return object
}

func listKind(resource *kind.Resource) schema.GroupVersionKind {
	return resource.GVR.GroupVersion().WithKind(resource.Kind + "List")
}
