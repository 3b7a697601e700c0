package source

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/dump"
	"github.com/upgrade-guard/upgrade-guard/webhook/cluster"
)

// maxConcurrentScopes bounds the requests in flight for one scoped kind.
const maxConcurrentScopes = 8

// readKinds reads all kinds at once, except that a scoped kind waits for those that it is scoped by.
func (l live) readKinds(ctx context.Context, kinds dump.Kinds, objects *cluster.Objects) error {
	ordered := inReadingOrder(kinds.All)
	done := map[*cluster.Resource]chan struct{}{}
	for _, kind := range ordered {
		done[kind] = make(chan struct{})
	}
	var lock sync.Mutex // It guards objects.
	group, ctx := errgroup.WithContext(ctx)
	for _, kind := range ordered {
		group.Go(func() error {
			defer close(done[kind])
			selections := []cluster.Selection{kind.Only}
			if kind.Scopes != nil {
				for _, other := range kind.ScopedBy {
					<-done[other]
				}
				lock.Lock()
				selections = narrowed(kind.Only, kind.Scopes(*objects))
				lock.Unlock()
			}
			listing, err := l.listing(ctx, kind, selections)
			if err != nil && kinds.IsCore(kind) {
				return err
			}
			lock.Lock()
			defer lock.Unlock()
			objects.Set(kind, listing)
			return nil
		})
	}
	return group.Wait()
}

// narrowed returns the part of a kind's selection in each scope, in a fixed order.
func narrowed(only cluster.Selection, scopes cluster.Scopes) []cluster.Selection {
	selections := slices.SortedFunc(maps.Keys(scopes), func(a, b cluster.Selection) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Labels, b.Labels))
	})
	for i, scope := range selections {
		selections[i] = cluster.Selection{
			Namespace: cmp.Or(scope.Namespace, only.Namespace), Name: cmp.Or(scope.Name, only.Name),
			Labels: strings.Trim(only.Labels+","+scope.Labels, ","),
		}
	}
	return selections
}

// listing reads the selections of a kind. Its coverage tells of any failure.
// The error is set too if the cause is neither a missing right nor a missing API.
func (l live) listing(ctx context.Context, kind *cluster.Resource, selections []cluster.Selection) (listing cluster.Listing, unexpected error) {
	items, errs := make([][]cluster.Item, len(selections)), make([]error, len(selections))
	var group errgroup.Group
	group.SetLimit(maxConcurrentScopes)
	for i, selection := range selections {
		group.Go(func() error {
			items[i], errs[i] = l.read(ctx, kind, selection)
			return nil
		})
	}
	_ = group.Wait() // The errors are in errs.

	seen := map[types.NamespacedName]bool{} // Scopes may overlap.
	for _, item := range slices.Concat(items...) {
		if !seen[item.Key] {
			seen[item.Key], listing.Items = true, append(listing.Items, item)
		}
	}
	failed := slices.IndexFunc(errs, func(err error) bool { return err != nil })
	if failed < 0 {
		return listing, nil
	}
	err := errs[failed]
	listing.Coverage = coverageAfter(err, kind, selections[failed])
	switch {
	case slices.Contains(errs, nil):
		listing.Extent = cluster.Partial
	case apierrors.IsForbidden(err) && !kind.Namespaced && !kind.Optional: // Every cluster serves these.
	case apierrors.IsForbidden(err) && l.lacksAPI(kind): // Rights are checked before existence.
		listing.Coverage = noAPI(kind)
	}
	if !apierrors.IsForbidden(err) && !apierrors.IsNotFound(err) {
		unexpected = fmt.Errorf("cannot %s: %w", request(kind, selections[failed]), err)
	}
	return listing, unexpected
}

// read gets a kind that is declared with a name, since the right to list it may be missing, and lists any other.
func (l live) read(ctx context.Context, kind *cluster.Resource, selection cluster.Selection) ([]cluster.Item, error) {
	if kind.Only.Name == "" {
		items, _, err := l.api.List(ctx, kind, selection)
		return items, err
	}
	switch item, err := l.api.Get(ctx, kind); {
	case apierrors.IsNotFound(err):
		return nil, nil
	case err != nil:
		return nil, err
	default:
		return []cluster.Item{item}, nil
	}
}

// coverageAfter returns the coverage of a kind whose read has failed.
func coverageAfter(err error, kind *cluster.Resource, selection cluster.Selection) cluster.Coverage {
	switch {
	case apierrors.IsForbidden(err):
		return cluster.Coverage{Extent: cluster.Missing, Why: "you lack the right to " + request(kind, selection)}
	case apierrors.IsNotFound(err):
		return noAPI(kind)
	default:
		return cluster.Coverage{Extent: cluster.Missing, Why: fmt.Sprintf("cannot %s: %v", request(kind, selection), err)}
	}
}

func noAPI(kind *cluster.Resource) cluster.Coverage {
	return cluster.Coverage{Extent: cluster.NoAPI, Why: "the cluster has no API for " + kind.GVR.GroupResource().String()}
}

// request describes a read in the terms of RBAC, such as "list pods in shop".
func request(kind *cluster.Resource, selection cluster.Selection) string {
	words := "list " + kind.GVR.GroupResource().String()
	if kind.Only.Name != "" {
		words = "get " + kind.GVR.GroupResource().String()
	}
	if selection.Namespace != "" {
		words += " in " + selection.Namespace
	}
	return words
}
