package apiclient

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/pager"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/upgrade-guard/upgrade-guard/webhook/cluster"
)

// Reader reads declared kinds from an API server. Every list is current: none is served from an old cache.
type Reader struct{ client client.WithWatch }

// NewReader returns a reader of the kinds. Like New, it makes no call.
func NewReader(config *rest.Config, kinds []*cluster.Resource) (*Reader, error) {
	c, err := newClient(config, kinds)
	return &Reader{c}, err
}

// Get returns the one object of a kind that is declared with a name.
func (r *Reader) Get(ctx context.Context, kind *cluster.Resource) (cluster.Item, error) {
	object := r.newObject(kind, kind.GVK(), &metav1.PartialObjectMetadata{}, &unstructured.Unstructured{}).(client.Object)
	if err := r.client.Get(ctx, client.ObjectKey{Namespace: kind.Only.Namespace, Name: kind.Only.Name}, object); err != nil {
		return cluster.Item{}, err
	}
	return kind.Trim(object)
}

// List returns the selected objects, trimmed page by page, and the resourceVersion to watch from.
func (r *Reader) List(ctx context.Context, kind *cluster.Resource, selection cluster.Selection) ([]cluster.Item, string, error) {
	return r.list(ctx, selection, func() client.ObjectList { return r.newList(kind) }, kind.Trim)
}

// Versions returns the resourceVersion of each selected object. It fetches only their metadata.
func (r *Reader) Versions(ctx context.Context, kind *cluster.Resource, selection cluster.Selection) (map[types.NamespacedName]string, error) {
	newList := func() client.ObjectList {
		list := &metav1.PartialObjectMetadataList{}
		list.SetGroupVersionKind(listKind(kind))
		return list
	}
	items, _, err := r.list(ctx, selection, newList, func(object metav1.Object) (cluster.Item, error) {
		return cluster.Item{Key: cluster.KeyOf(object), ResourceVersion: object.GetResourceVersion()}, nil
	})
	versions := make(map[types.NamespacedName]string, len(items))
	for _, item := range items {
		versions[item.Key] = item.ResourceVersion
	}
	return versions, err
}

// Watch watches the selected objects. The events carry them untrimmed.
func (r *Reader) Watch(ctx context.Context, kind *cluster.Resource, selection cluster.Selection, options metav1.ListOptions) (watch.Interface, error) {
	return r.client.Watch(ctx, r.newList(kind), selecting(selection, options))
}

// list starts again when a continue token has expired. The pager's own remedy would fetch all objects in one piece.
func (r *Reader) list(ctx context.Context, selection cluster.Selection, newList func() client.ObjectList,
	trim func(metav1.Object) (cluster.Item, error),
) (items []cluster.Item, resourceVersion string, err error) {
	pages := &pager.ListPager{PageSize: PageSize, PageFn: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		page := newList()
		err := r.client.List(ctx, page, selecting(selection, options))
		resourceVersion = page.GetResourceVersion()
		return page, err
	}}
	expired := func(err error) bool { return apierrors.IsResourceExpired(err) || apierrors.IsGone(err) }
	err = retry.OnError(retry.DefaultRetry, expired, func() error {
		items = nil
		return pages.EachListItem(ctx, metav1.ListOptions{}, func(object runtime.Object) error {
			item, err := trim(object.(metav1.Object))
			items = append(items, item)
			return err
		})
	})
	if err != nil {
		return nil, "", err
	}
	return items, resourceVersion, nil
}

func selecting(selection cluster.Selection, options metav1.ListOptions) *client.ListOptions {
	options.LabelSelector = selection.Labels
	if selection.Name != "" { // RBAC that names the object admits only lists that name it too.
		options.FieldSelector = fields.OneTermEqualSelector(metav1.ObjectNameField, selection.Name).String()
	}
	return &client.ListOptions{Namespace: selection.Namespace, Limit: options.Limit, Continue: options.Continue, Raw: &options}
}

func (r *Reader) newList(kind *cluster.Resource) client.ObjectList {
	return r.newObject(kind, listKind(kind), &metav1.PartialObjectMetadataList{}, &unstructured.UnstructuredList{}).(client.ObjectList)
}

// newObject returns what to decode an object or a list into: metadata if the kind needs no more,
// else the API's own type if the scheme has it, else the generic form.
func (r *Reader) newObject(kind *cluster.Resource, gvk schema.GroupVersionKind, metadata, generic runtime.Object) runtime.Object {
	object, err := r.client.Scheme().New(gvk)
	if _, metadataOnly := kind.New().(*metav1.PartialObjectMetadata); metadataOnly {
		object = metadata
	} else if err != nil {
		object = generic
	}
	object.GetObjectKind().SetGroupVersionKind(gvk)
	return object
}

func listKind(kind *cluster.Resource) schema.GroupVersionKind {
	return kind.GVR.GroupVersion().WithKind(kind.Kind + "List")
}
