package source

import (
	"context"
	"errors"
	"io"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"

	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/source/dump"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
)

// Collect writes everything that any command could read of a live cluster, whatever its policy disables.
// It returns why each resource type that it could not read was left out. A type that the cluster does not serve is not missing.
// Neither are the alerts, because they only lead to warnings. The document says why they could not be read.
func Collect(ctx context.Context, connect func() (*rest.Config, error), out io.Writer) (missing []string, err error) {
	l, err := connectTo(connect)
	if err != nil {
		return nil, err
	}
	// Continue if the API server refuses only this request, because it may allow others.
	if _, err := l.version(ctx); err != nil && !errors.As(err, new(apierrors.APIStatus)) {
		return nil, err
	}

	awaitAlerts := l.monitoring(ctx, Options{}).StartAlerts(ctx)
	resources := allKinds()
	collected := make([]dump.Collected, len(resources))
	var group sync.WaitGroup
	for i, resource := range resources {
		group.Go(func() {
			kept := resource.Kept()
			listing, _ := l.api.Read(ctx, kept.Resource) // The coverage of the listing describes any error.
			listing.Why = text.Redact(listing.Why)
			collected[i] = dump.Collected{Resource: resource, Coverage: listing.Coverage, Objects: kept.InListing(listing)}
		})
	}
	group.Wait()
	for _, c := range collected {
		if c.Coverage.IsIncomplete() {
			missing = append(missing, c.Coverage.Why)
		}
	}
	now := l.api.Now()
	return missing, dump.Write(out, collected, recordOf(awaitAlerts()), now)
}
