package route_test

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/plan/route"
	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
)

// realSize returns a channel of two minors with 57 releases each. Like a real one it has some 4,000 updates, 40% of them conditional.
func realSize(y int) []byte {
	const patches = 57
	var entries []string
	for from := range 2 * patches {
		for to := from + 1; to < 2*patches; to++ {
			entry := fmt.Sprintf("4.%d.%d>4.%d.%d", y-1+from/patches, from%patches, y-1+to/patches, to%patches)
			switch {
			case (from+2*to)%8 < 3:
				entries = append(entries, entry)
			case (from+2*to)%8 < 5:
				entries = append(entries, fmt.Sprintf("%s?Risk%d", entry, to%40))
			}
		}
	}
	return Graph(entries...)
}

// BenchmarkRoute holds a route through eleven channels, from the bytes on, against just decoding them.
func BenchmarkRoute(b *testing.B) {
	query := queryTo(21, New("4.10.0", Channel("stable-4.11")))
	channels := map[string][]byte{}
	for y := 11; y <= 21; y++ {
		channels[fmt.Sprint("stable-4.", y)] = realSize(y)
	}
	b.Run("decode", func(b *testing.B) {
		for b.Loop() {
			for _, data := range channels {
				var decoded struct {
					Nodes            []struct{ Version, Payload string }
					Edges            [][]int
					ConditionalEdges []struct {
						Edges []struct{ From, To string }
						Risks []route.Risk
					}
				}
				require.NoError(b, json.Unmarshal(data, &decoded))
			}
		}
	})
	b.Run("decode and search", func(b *testing.B) {
		for b.Loop() {
			var graphs []*route.Graph
			for channel, data := range channels {
				graph, err := route.Parse(channel, channel, data)
				require.NoError(b, err)
				graphs = append(graphs, graph)
			}
			found, err := query.Search(graphs)
			require.NoError(b, err)
			require.GreaterOrEqual(b, len(found.Hops), 11)
		}
	})
}
