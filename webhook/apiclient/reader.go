package apiclient

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
)

// Reader reads declared kinds from an API server.
type Reader struct {
	client client.WithWatch
	// raw is used for lists, which are decoded as streams, and to find out whether the cluster serves an API.
	raw   rest.Interface
	clock *serverClock
}

// NewReader returns a Reader for the given kinds. Like New, it does not contact the API server.
func NewReader(config *rest.Config, resources []*kind.Resource) (*Reader, error) {
	config = rest.CopyConfig(config)
	config.QPS = -1 // Rate limiting is not needed, because the number of requests in flight is bounded.
	clock := &serverClock{}
	config.Wrap(clock.wrap)
	config.Wrap(limitSilence(config.Timeout))
	c, err := newClient(config, resources)
	if err != nil {
		return nil, err
	}
	config.NegotiatedSerializer = serializer.NewCodecFactory(c.Scheme()).WithoutConversion()
	raw, err := rest.UnversionedRESTClientFor(config)
	if err != nil {
		return nil, err
	}
	return &Reader{client: c, raw: raw, clock: clock}, nil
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

// Watch starts a watch with bookmarks at the given resourceVersion. The objects in its events are not trimmed.
func (r *Reader) Watch(ctx context.Context, resource *kind.Resource, resourceVersion string) (watch.Interface, error) {
	options := metav1.ListOptions{ResourceVersion: resourceVersion, AllowWatchBookmarks: true}
	return r.client.Watch(ctx, r.newList(resource), selecting(resource.Only, options))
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
	return &client.ListOptions{Namespace: only.Namespace, Raw: &options}
}

func (r *Reader) newList(resource *kind.Resource) client.ObjectList {
	return r.newObject(resource, listKind(resource), &metav1.PartialObjectMetadataList{}, &unstructured.UnstructuredList{}).(client.ObjectList)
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
