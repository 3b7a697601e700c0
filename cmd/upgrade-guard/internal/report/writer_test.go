package report

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/source"
	"github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/webhook/policy"
)

func TestColourOnlyRepeatsTheText(t *testing.T) {
	c := fixture.New("4.18.20", fixture.Nodes("worker", 3, fixture.Kubelet("v1.29.7")))
	_, snapshot := c.View()
	check := &Check{Cluster: &source.Cluster{Snapshot: snapshot}, Updates: []policy.Standing{{Verdict: *c.Judge(fixture.To("4.19.7"))}}}
	var uncoloured, coloured strings.Builder
	require.NoError(t, check.Write(&uncoloured, Text))
	require.NoError(t, check.Write(&coloured, ColouredText))
	assert.Contains(t, coloured.String(), "\x1b[1;31m3!\x1b[0m")
	stripped := regexp.MustCompile("\x1b\\[[0-9;]*m").ReplaceAllString(coloured.String(), "")
	assert.Equal(t, uncoloured.String(), strings.ReplaceAll(stripped, " \n", "\n"))
}
