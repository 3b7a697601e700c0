package source

import (
	"context"
	"io"

	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/rest"

	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/source/dump"
)

// Collect writes everything that any command could read of a live cluster, whatever its policy disables.
// It returns why each resource type that the user may not read was left out.
func Collect(ctx context.Context, connect func() (*rest.Config, error), out io.Writer) (missing []string, err error) {
	l, err := connectTo(connect)
	if err != nil {
		return nil, err
	}
	if _, err := l.version(ctx); err != nil {
		return nil, err
	}

	resources := allKinds()
	collected := make([]dump.Collected, len(resources))
	group, ctx := errgroup.WithContext(ctx)
	for i, resource := range resources {
		group.Go(func() error {
			kept := resource.Kept()
			listing, err := l.api.Read(ctx, kept.Resource)
			collected[i] = dump.Collected{Resource: resource, Coverage: listing.Coverage, Objects: kept.InListing(listing)}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	for _, c := range collected {
		if c.Coverage.IsIncomplete() {
			missing = append(missing, c.Coverage.Why)
		}
	}
	return missing, dump.Write(out, collected, l.api.Now())
}
