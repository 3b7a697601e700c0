// Package graphs reads update graphs from a folder, or from an update service.
package graphs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/plan/route"
	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/source/documents"
)

const (
	// maxGraphBytes is some fifty times the size of a real graph.
	maxGraphBytes = 16 << 20
	// maxReads bounds how many graphs are read at once.
	maxReads = 16
)

// Source has the graphs of one architecture. Its String is what to give --graph to name it again.
type Source interface {
	fmt.Stringer
	// open returns a channel's graph, and where it is from. The error is an fs.ErrNotExist if there is no such graph.
	open(ctx context.Context, channel, architecture string) (content io.ReadCloser, origin string, err error)
}

// NewSource returns the folder or the update service that a value of --graph names.
func NewSource(place string) (Source, error) {
	if strings.Contains(place, "://") {
		return newService(place)
	}
	return newFolder(place)
}

// Read returns the graphs of the channels, in their order, less any that is absent and not required.
func Read(ctx context.Context, from Source, architecture string, wanted []route.Wanted) ([]*route.Graph, error) {
	graphs := make([]*route.Graph, len(wanted))
	errs := make([]error, len(wanted))
	var group errgroup.Group
	group.SetLimit(maxReads)
	for i, w := range wanted {
		group.Go(func() error {
			graphs[i], errs[i] = read(ctx, from, w.Channel, architecture)
			return nil
		})
	}
	_ = group.Wait() // The errors are kept apart, so that the same one is reported each time.
	for i, err := range errs {
		isHarmless := errors.Is(err, fs.ErrNotExist) && !wanted[i].Required
		if err != nil && !isHarmless {
			return nil, err
		}
	}
	return slices.DeleteFunc(graphs, func(g *route.Graph) bool { return g == nil }), nil
}

func read(ctx context.Context, from Source, channel, architecture string) (*route.Graph, error) {
	content, origin, err := from.open(ctx, channel, architecture)
	if err != nil {
		return nil, err
	}
	defer content.Close()
	data, err := io.ReadAll(io.LimitReader(documents.AsUTF8(content), maxGraphBytes+1))
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", origin, err)
	}
	if len(data) > maxGraphBytes {
		return nil, fmt.Errorf("%s is over %d MiB, which no update graph is", origin, maxGraphBytes>>20)
	}
	return route.Parse(channel, origin, data)
}

// absence says that a source has no graph of a channel.
type absence string

func (a absence) Error() string { return string(a) }

func (absence) Unwrap() error { return fs.ErrNotExist }
