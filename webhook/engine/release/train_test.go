package release

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTrain(t *testing.T) {
	for _, c := range []struct {
		minor, next        Minor
		kubernetes, oldest Kubernetes
	}{
		{Minor{4, 2}, Minor{4, 3}, 14, 12},
		{Minor{4, 3}, Minor{4, 4}, 16, 14}, // One step back is two Kubernetes minors.
		{Minor{4, 4}, Minor{4, 5}, 17, 14},
		{Minor{4, 9}, Minor{4, 10}, 22, 21},
		{Minor{4, 18}, Minor{4, 19}, 31, 29},
		{Minor{4, 19}, Minor{4, 20}, 32, 31},
		{Minor{4, 22}, Minor{5, 0}, 35, 33},
		{Minor{4, 23}, Minor{5, 1}, 36, 35},
		{Minor{5, 0}, Minor{5, 1}, 36, 35},
		{Minor{5, 1}, Minor{5, 2}, 37, 35},
		{Minor{5, 2}, Minor{5, 3}, 38, 35},
		{Minor{5, 3}, Minor{5, 4}, 39, 38},
	} {
		t.Run(c.minor.String(), func(t *testing.T) {
			assert.Equal(t, c.next, c.minor.Next())
			assert.Equal(t, 1, c.next.StepsFrom(c.minor))
			assert.Equal(t, c.kubernetes, c.minor.Kubernetes())
			assert.Equal(t, c.oldest, c.minor.OldestKubelet())
		})
	}
	assert.Zero(t, Minor{5, 0}.StepsFrom(Minor{4, 23}))
	assert.Equal(t, 2, Minor{5, 0}.StepsFrom(Minor{4, 21}))
}

func TestLastSupportedBy(t *testing.T) {
	for kubelet, want := range map[Kubernetes]Minor{29: {4, 18}, 30: {4, 18}, 31: {4, 20}, 34: {4, 22}, 35: {5, 2}, 37: {5, 2}, 38: {5, 5}} {
		t.Run(fmt.Sprintf("kubelet 1.%d", int(kubelet)), func(t *testing.T) { assert.Equal(t, want, kubelet.LastSupportedBy()) })
	}
}

func TestParseKubelet(t *testing.T) {
	for version, want := range map[string]Kubernetes{
		"v1.29.7+6abe8a1": 29, "v1.21.0-rc.0+6143dea": 21, "1.31.2": 31, "v1.30": 30,
		"": 0, "unknown": 0, "v2.0.0": 0, "v0.0.0-master+$Format:%h$": 0, "v1.1000.0": 0,
	} {
		t.Run(fmt.Sprintf("%q", version), func(t *testing.T) { assert.Equal(t, want, ParseKubelet(version)) })
	}
}
