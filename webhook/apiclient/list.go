package apiclient

import (
	"context"
	"errors"
	"io"
	"slices"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/client-go/util/retry"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
)

const (
	// pageSize is large, because each page costs a round trip. It does not affect the memory of this process. Pages are
	// still needed: an API server can hold a whole response in memory, and it ends a response after a minute.
	pageSize = 5000
	// maxReadsByName is how many objects of a kind with OnlyNames are read at once.
	maxReadsByName = 16
	// anyVersion is the resourceVersion that asks for the contents of the API server's watch cache.
	anyVersion = "0"
)

// List contains the objects of one kind at one resourceVersion.
type List struct {
	Items []kind.Item
	// ResourceVersion is empty for a kind that is declared with FromWatchCache. The cache of each API server is at its
	// own resourceVersion, so an earlier one would not show that etcd was restored.
	ResourceVersion string
}

// query describes a list, and what to keep of its objects.
type query struct {
	resource  *kind.Resource
	only      kind.Selection
	newObject func() metav1.Object
	trim      func(metav1.Object) (kind.Item, error)
}

func objectsOf(resource *kind.Resource, only kind.Selection) query {
	return query{resource: resource, only: only, newObject: resource.New, trim: resource.Trim}
}

func versionsOf(resource *kind.Resource, only kind.Selection) query {
	return query{
		resource:  resource,
		only:      only,
		newObject: func() metav1.Object { return &metav1.PartialObjectMetadata{} },
		trim: func(object metav1.Object) (kind.Item, error) {
			return kind.Item{Key: kind.KeyOf(object), ResourceVersion: object.GetResourceVersion()}, nil
		},
	}
}

// List returns the current objects of a kind. Each object is trimmed as it arrives. The error is NotFound if the cluster
// does not serve the kind.
func (r *Reader) List(ctx context.Context, resource *kind.Resource) (List, error) {
	if resource.OnlyNames != nil {
		return r.listByName(ctx, resource)
	}
	return r.list(ctx, objectsOf(resource, resource.Only))
}

func (r *Reader) listByName(ctx context.Context, resource *kind.Resource) (List, error) {
	names, err := r.Versions(ctx, resource)
	if err != nil {
		return List{}, err
	}
	wanted := slices.DeleteFunc(names.Items, func(item kind.Item) bool { return !resource.OnlyNames(item.Key.Name) })
	found := make([][]kind.Item, len(wanted))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(maxReadsByName)
	for i, item := range wanted {
		group.Go(func() error {
			one, err := r.list(ctx, objectsOf(resource, kind.Selection{Namespace: item.Key.Namespace, Name: item.Key.Name}))
			found[i] = one.Items
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return List{}, err
	}
	return List{Items: slices.Concat(found...), ResourceVersion: names.ResourceVersion}, nil
}

// Versions is like List, but fetches only metadata. Each item has only its key and its resourceVersion.
func (r *Reader) Versions(ctx context.Context, resource *kind.Resource) (List, error) {
	return r.list(ctx, versionsOf(resource, resource.Only))
}

// CachedVersion returns the resourceVersion that the API server's watch cache has reached for a kind. A watch that has
// reached the same resourceVersion has not missed any event. The request selects a single name, so it is very cheap.
func (r *Reader) CachedVersion(ctx context.Context, resource *kind.Resource) (string, error) {
	only := kind.Selection{Namespace: metav1.NamespaceDefault, Name: "upgrade-guard"}
	list, err := r.allPages(ctx, versionsOf(resource, only), anyVersion)
	return list.ResourceVersion, err
}

// list makes a consistent read, unless the kind is declared with FromWatchCache. It does not ask the watch cache for
// data that is NotOlderThan the revision of etcd. Before Kubernetes 1.31, that request times out unless the kind changes.
func (r *Reader) list(ctx context.Context, q query) (List, error) {
	resourceVersion := ""
	if q.resource.FromWatchCache {
		resourceVersion = anyVersion
	}
	var list List
	err := retry.OnError(retry.DefaultRetry, canRestart, func() (err error) {
		list, err = r.allPages(ctx, q, resourceVersion)
		return err
	})
	if err != nil {
		return List{}, r.notFoundIfUnserved(ctx, q.resource, err)
	}
	if q.resource.FromWatchCache {
		list.ResourceVersion = ""
	}
	return list, nil
}

// canRestart reports whether a read failed because its continue token expired, or because its connection was closed.
func canRestart(err error) bool {
	return apierrors.IsResourceExpired(err) || apierrors.IsGone(err) ||
		errors.Is(err, io.ErrUnexpectedEOF) || utilnet.IsProbableEOF(err) || utilnet.IsConnectionReset(err)
}

func (r *Reader) allPages(ctx context.Context, q query, resourceVersion string) (List, error) {
	var list List
	decoder := listDecoder{newObject: q.newObject, each: func(object metav1.Object) error {
		item, err := q.trim(object)
		list.Items = append(list.Items, item)
		return err
	}}
	options := metav1.ListOptions{Limit: pageSize, ResourceVersion: resourceVersion}
	for {
		body, err := r.open(ctx, q, options)
		if err != nil {
			return List{}, err
		}
		page, err := decoder.decode(body)
		_ = body.Close()
		if err != nil {
			return List{}, err
		}
		if page.Continue == "" {
			list.ResourceVersion = page.ResourceVersion
			return list, nil
		}
		options = metav1.ListOptions{Limit: pageSize, Continue: page.Continue}
	}
}

// open requests one page. The transport asks for gzip, and decompresses the response.
func (r *Reader) open(ctx context.Context, q query, options metav1.ListOptions) (io.ReadCloser, error) {
	return r.request(q.resource, q.only.Namespace).
		SpecificallyVersionedParams(selecting(q.only, options).Raw, metav1.ParameterCodec, metav1.SchemeGroupVersion).
		SetHeader("Accept", acceptedTypes(q.newObject())).
		Stream(ctx)
}

// acceptedTypes returns the media types in which a list of such objects can be decoded, with the cheapest first.
func acceptedTypes(object metav1.Object) string {
	const asMetadata = ";as=PartialObjectMetadataList;g=meta.k8s.io;v=v1"
	switch object.(type) {
	case *metav1.PartialObjectMetadata:
		return runtime.ContentTypeProtobuf + asMetadata + "," + runtime.ContentTypeJSON + asMetadata + "," + runtime.ContentTypeJSON
	case protobufObject:
		return runtime.ContentTypeProtobuf + "," + runtime.ContentTypeJSON
	default:
		return runtime.ContentTypeJSON
	}
}
