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
	// maxGraphBytes is about fifty times the size of a real graph.
	maxGraphBytes = 16 << 20
	// maxReads is the maximum number of graphs that are read concurrently.
	maxReads = 16
)

// Source provides update graphs. Its String method returns the value of --graph that selects this source.
type Source interface {
	fmt.Stringer
	// open returns the graph of a channel, and the file or URL that it comes from. The error matches fs.ErrNotExist if the
	// source has no graph for the channel.
	open(ctx context.Context, channel, architecture string) (content io.ReadCloser, origin string, err error)
}

// NewSource returns the folder or the update service that a value of --graph names.
func NewSource(location string) (Source, error) {
	if strings.Contains(location, "://") {
		return newService(location)
	}
	return newFolder(location)
}

// Read returns the graphs of the wanted channels, in the same order. It omits a missing graph that is not required.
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
	_ = group.Wait() // The errors are collected by index, so that the reported error does not depend on timing.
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
		return nil, fmt.Errorf("%s is larger than %d MiB, which is the limit for an update graph", origin, maxGraphBytes>>20)
	}
	return route.Parse(channel, origin, data)
}

// notFoundError means that a source has no graph for a channel.
type notFoundError string

func (e notFoundError) Error() string { return string(e) }

func (notFoundError) Unwrap() error { return fs.ErrNotExist }
