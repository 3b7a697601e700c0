package source

import (
	"cmp"
	"context"
	"errors"
	"reflect"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/upgrade-guard/upgrade-guard/webhook/apiclient/view"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
)

// probeTimeout limits the small requests that a Follower makes in addition to its watches.
const probeTimeout = 10 * time.Second

// ErrNotLive means that the files hold a cluster, so there is nothing to follow.
var ErrNotLive = errors.New("a dump never changes")

// Follower follows a live cluster by watches. It is not safe for concurrent use.
type Follower struct {
	live
	options Options
	view    *view.Follower
	// given holds what the user's files add to the live cluster.
	given Cluster
	// reached is set once the server has shown that it is an OpenShift cluster that accepts the user.
	reached bool
	last    *Cluster
}

// Follow reads the files and the kubeconfig. It does not contact the cluster, so every error that it returns is permanent.
func Follow(options Options) (*Follower, error) {
	contents, err := readFiles(options)
	if err != nil {
		return nil, err
	}
	if len(cluster.VersionKind.In(contents.Objects.Listings)) > 0 {
		return nil, ErrNotLive
	}
	given, err := newLiveCluster(options, contents)
	if err != nil {
		return nil, err
	}
	l, err := connectTo(options.Connect)
	if err != nil {
		return nil, err
	}
	return &Follower{live: l, options: options, view: view.NewFollower(l.api, allKinds()), given: *given}, nil
}

// Host returns the address of the API server.
func (f *Follower) Host() string { return f.host }

// Probe asks the API server for the ClusterVersion. An open watch does not show that the server still answers, or that it
// still accepts the user's credentials.
func (f *Follower) Probe(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	_, err := f.version(ctx)
	return err
}

// Read returns the cluster as it is now, or an error if its current state is not known. It starts the watches that are
// needed, which run until ctx ends. The error is view.ErrNotRead until all of them have started.
func (f *Follower) Read(ctx context.Context) (*Cluster, error) {
	if !f.reached {
		if err := f.Probe(ctx); err != nil {
			return nil, err
		}
		f.reached = true
		f.view.Follow(ctx, f.baseKinds())
	}
	c, err := f.read(ctx)
	if apierrors.IsUnauthorized(err) {
		return nil, f.credentialsRefused()
	}
	return c, err
}

// baseKinds are read first, because the policy decides which other kinds are needed.
func (f *Follower) baseKinds() []*kind.Resource {
	if !needsStoredPolicy(f.given.triedPolicy) {
		return []*kind.Resource{cluster.VersionKind.Resource}
	}
	return []*kind.Resource{cluster.VersionKind.Resource, cluster.PolicyKind.Resource}
}

func (f *Follower) read(ctx context.Context) (*Cluster, error) {
	c := new(f.given)
	c.Notes = slices.Clone(c.Notes)
	base, err := f.listings(c, f.baseKinds())
	if err != nil {
		return nil, err
	}
	if c.Version = cmp.Or(cluster.VersionKind.In(base)...); c.Version == nil {
		return nil, errors.New(cmp.Or(base.Coverage(cluster.VersionKind.Resource).Why, "there is no ClusterVersion"))
	}
	policyCoverage := c.applyPolicy(c.triedPolicy, base[cluster.PolicyKind.Resource])

	wanted := c.wantedKinds(f.options)
	f.view.Follow(ctx, slices.Concat(f.baseKinds(), wanted))
	listings, err := f.listings(c, wanted)
	if err != nil {
		return nil, err
	}
	listings[cluster.PolicyKind.Resource] = kind.Listing{Coverage: policyCoverage}
	f.takeSnapshot(ctx, c, cluster.Objects{Listings: listings})
	f.last = c
	return c, nil
}

// listings fails unless every resource type that the command cannot do without is current. It records the failure of
// any other type in c.Stale.
func (f *Follower) listings(c *Cluster, resources []*kind.Resource) (kind.Listings, error) {
	listings := kind.Listings{}
	var failure, notRead error
	for _, resource := range resources {
		listing, err := f.view.Read(resource)
		listings[resource] = listing
		switch {
		case errors.Is(err, view.ErrWatchForbidden):
			return nil, err
		case errors.Is(err, view.ErrNotRead):
			notRead = err
		case resource.Required || slices.Contains(f.options.Also, resource):
			failure = cmp.Or(failure, err)
		default:
			c.Stale = cmp.Or(c.Stale, err)
		}
	}
	return listings, cmp.Or(failure, notRead)
}

// takeSnapshot reuses the parts of the last snapshot that have not changed. The signatures are read only if a request
// needs them, and again only after the ClusterVersion has changed.
func (f *Follower) takeSnapshot(ctx context.Context, c *Cluster, objects cluster.Objects) {
	now := f.api.Now()
	c.setTimes(now, now, f.options.PolicyOptions)
	if f.last != nil && reflect.DeepEqual(c.Policy.Exemptions, f.last.Policy.Exemptions) {
		c.setSnapshot(f.last.Snapshot.Next(objects, now))
	} else {
		c.setSnapshot(c.Policy.Snapshot(objects, now))
	}

	if f.last != nil && f.last.Version == c.Version {
		c.Signatures = f.last.Signatures
		return
	}
	c.Signatures = sync.OnceValues(func() ([]corev1.ConfigMap, error) {
		ctx, cancel := context.WithTimeout(ctx, probeTimeout)
		defer cancel()
		return f.signatures(ctx, f.given.givenSignatures)
	})
}
