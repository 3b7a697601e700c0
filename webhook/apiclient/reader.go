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
	// pageSize is small because any object can be a megabyte, and a page is in memory about three times while it is decoded.
	pageSize    = 50
	pageTimeout = time.Minute
)

// Reader reads declared kinds from an API server.
type Reader struct {
	client client.WithWatch
	// raw asks which APIs the cluster serves.
	raw rest.Interface
}

// NewReader returns a reader of the kinds. Like New, it makes no call.
func NewReader(config *rest.Config, resources []*kind.Resource) (*Reader, error) {
	config = rest.CopyConfig(config)
	config.QPS = -1 // Each kind has one request in flight, which is limit enough.
	c, err := newClient(config, resources)
	if err != nil {
		return nil, err
	}
	apis, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return nil, err
	}
	return &Reader{client: c, raw: apis.RESTClient()}, nil
}

// List is the objects of a kind at one resourceVersion.
type List struct {
	Items           []kind.Item
	ResourceVersion string
}

// Get returns the one object of a kind that is declared with a name. It takes the right to get, and not to list.
func (r *Reader) Get(ctx context.Context, resource *kind.Resource) (kind.Item, error) {
	object := r.newObject(resource, resource.GVK(), &metav1.PartialObjectMetadata{}, &unstructured.Unstructured{}).(client.Object)
	if err := r.client.Get(ctx, client.ObjectKey{Namespace: resource.Only.Namespace, Name: resource.Only.Name}, object); err != nil {
		return kind.Item{}, r.explain(ctx, resource, err)
	}
	return resource.Trim(object)
}

// List returns a kind's current objects, trimmed page by page. The error is NotFound if the cluster does not serve the kind.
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

// Versions is List for items that have only their key and resourceVersion. It fetches no more than their metadata.
func (r *Reader) Versions(ctx context.Context, resource *kind.Resource) (List, error) {
	return r.list(ctx, resource, resource.Only, newMetadataList(resource), func(object metav1.Object) (kind.Item, error) {
		return kind.Item{Key: kind.KeyOf(object), ResourceVersion: object.GetResourceVersion()}, nil
	})
}

// CachedVersion returns the resourceVersion that the API server's watch cache of a kind has reached.
// A watch that has come as far has missed nothing. The call asks for one name, and so costs next to nothing.
func (r *Reader) CachedVersion(ctx context.Context, resource *kind.Resource) (string, error) {
	page := newMetadataList(resource)
	only := kind.Selection{Namespace: metav1.NamespaceDefault, Name: "upgrade-guard"}
	err := r.page(ctx, page, selecting(only, metav1.ListOptions{ResourceVersion: "0"}))
	return page.GetResourceVersion(), err
}

// Watch watches a kind from a resourceVersion, with bookmarks. The events carry the objects untrimmed.
func (r *Reader) Watch(ctx context.Context, resource *kind.Resource, resourceVersion string) (watch.Interface, error) {
	options := metav1.ListOptions{ResourceVersion: resourceVersion, AllowWatchBookmarks: true}
	return r.client.Watch(ctx, r.newList(resource), selecting(resource.Only, options))
}

// list starts again when a continue token has expired. Client-go's pager would then fetch all objects in one piece.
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
		return List{}, r.explain(ctx, resource, err)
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

// explain turns Forbidden into NotFound for an API that the cluster does not serve. The API server checks rights before existence.
func (r *Reader) explain(ctx context.Context, resource *kind.Resource, err error) error {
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
	if only.Name != "" { // RBAC that names the object admits only lists that name it too.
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

// newObject returns what to decode an object or a list into: metadata if the kind needs no more,
// else the API's own type if the scheme has it, else the generic form.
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
