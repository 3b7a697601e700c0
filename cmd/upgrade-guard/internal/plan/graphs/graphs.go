// Package graphs reads update graphs from a folder, or from an update service.
package graphs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/plan/route"
	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/source/documents"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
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

// Set is the graphs that a source has of the wanted channels, in the same order as those channels.
type Set struct {
	Graphs []*route.Graph
	// Missing names the required channels that have no graph. It matters only if the other graphs hold no route.
	Missing error
}

// Read reads the graphs of the wanted channels. An empty graph counts as a missing graph.
func Read(ctx context.Context, from Source, architecture string, wanted []route.Wanted) (Set, error) {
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
	var set Set
	var missing []string
	for i, err := range errs {
		switch {
		case err == nil:
			set.Graphs = append(set.Graphs, graphs[i])
		case !errors.Is(err, fs.ErrNotExist):
			return Set{}, err
		case wanted[i].Required:
			missing = append(missing, wanted[i].Channel)
			set.Missing = cmp.Or(set.Missing, err)
		}
	}
	if len(missing) > 1 {
		set.Missing = fmt.Errorf("%w. There is also no update graph for %s", set.Missing, text.Named("channel", missing[1:]))
	}
	return set, nil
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
	graph, err := route.Parse(channel, origin, data)
	if err == nil && graph.IsEmpty() {
		return nil, notFoundError(fmt.Sprintf("the update graph for channel %s from %s is empty. "+
			"An update service returns an empty graph for a channel that it does not know", channel, origin))
	}
	return graph, err
}

// notFoundError means that a source has no graph for a channel.
type notFoundError string

func (e notFoundError) Error() string { return string(e) }

func (notFoundError) Unwrap() error { return fs.ErrNotExist }
