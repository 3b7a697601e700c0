package apiclient

import (
	"context"
	"fmt"
	"io"
	"path"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
	kjson "sigs.k8s.io/json"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
)

// Reader reads declared kinds from an API server.
type Reader struct {
	client client.WithWatch
	// raw gets and lists objects. Unlike client, it can return a response as a stream.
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
	object := resource.New()
	err := retry.OnError(retry.DefaultRetry, canRestart, func() error {
		request := r.request(resource, resource.Only.Namespace).Name(resource.Only.Name)
		body, err := request.SetHeader("Accept", runtime.ContentTypeJSON).Stream(ctx)
		if err != nil {
			return err
		}
		defer body.Close()
		content, err := io.ReadAll(io.LimitReader(body, maxObjectBytes))
		if err != nil {
			return err
		}
		return kjson.UnmarshalCaseSensitivePreserveInts(content, object)
	})
	if err != nil {
		return kind.Item{}, r.notFoundIfUnserved(ctx, resource, err)
	}
	return resource.Trim(object)
}

// request starts a request for a kind. An empty namespace means all namespaces.
func (r *Reader) request(resource *kind.Resource, namespace string) *rest.Request {
	gvr := resource.GVR
	prefix := path.Join("/apis", gvr.Group, gvr.Version)
	if gvr.Group == "" {
		prefix = path.Join("/api", gvr.Version)
	}
	return r.raw.Get().AbsPath(prefix).NamespaceIfScoped(namespace, resource.Namespaced && namespace != "").Resource(gvr.Resource)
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

// newList returns an empty list, whose type selects how a watch decodes its objects: as metadata if the kind needs only
// metadata, as typed objects if the scheme knows the kind, and as unstructured objects otherwise.
func (r *Reader) newList(resource *kind.Resource) client.ObjectList {
	gvk := resource.GVR.GroupVersion().WithKind(resource.Kind + "List")
	list, err := r.client.Scheme().New(gvk)
	if _, metadataOnly := resource.New().(*metav1.PartialObjectMetadata); metadataOnly {
		list = &metav1.PartialObjectMetadataList{}
	} else if err != nil {
		list = &unstructured.UnstructuredList{}
	}
	list.GetObjectKind().SetGroupVersionKind(gvk)
	return list.(client.ObjectList)
}
