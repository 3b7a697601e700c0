package route_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/plan/route"
	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/update"
)

func TestAFaultyGraphIsAnError(t *testing.T) {
	const nodes = `{"nodes":[{"version":"4.16.9","payload":"a"},{"version":"4.17.9","payload":"b"}],`
	for name, c := range map[string]struct{ data, want string }{
		"HTML":                                     {`<html>`, "invalid character '<'"},
		"an error response":                        {`{"kind":"missing_params"}`, `the field "nodes" or "edges" is missing`},
		"truncated JSON":                           {nodes, "unexpected end of JSON input"},
		"an index that is too large":               {nodes + `"edges":[[0,2]]}`, "edge 0, [0 2], is out of range: there are 2 nodes"},
		"a negative index":                         {nodes + `"edges":[[-1,1]]}`, "is out of range"},
		"an edge with one end":                     {nodes + `"edges":[[0]]}`, "edge 0 is not a pair of indexes"},
		"a conditional edge without risks":         {nodes + `"edges":[],"conditionalEdges":[{"edges":[{"from":"4.16.9","to":"4.17.9"}]}]}`, "it has no risks"},
		"a conditional edge to an unknown release": {nodes + `"edges":[],"conditionalEdges":[{"edges":[{"from":"4.16.9","to":"4.17.1"}],"risks":[{"name":"A"}]}]}`, `to "4.17.1" is out of range`},
		"a command as the version":                 {`{"edges":[],"nodes":[{"version":"$(reboot)","payload":"a"}]}`, `node 0: "$(reboot)" is not a version`},
		"a flag as the payload":                    {`{"edges":[],"nodes":[{"version":"4.16.9","payload":"--force"}]}`, "the payload of 4.16.9 is not an image"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := route.Parse("stable-4.17", "here.json", []byte(c.data))
			require.ErrorContains(t, err, "here.json is not a valid update graph: ")
			assert.ErrorContains(t, err, c.want)
		})
	}
}

func TestAnUpdateInBothListsIsConditional(t *testing.T) {
	graphs := Graphs{"stable-4.17": {"4.16.9>4.17.9?A", "4.16.9>4.17.9", "4.16.9>4.17.9?B"}}
	found, err := search(t, queryTo(17, New("4.16.9", Channel("stable-4.17"))), graphs)
	require.NoError(t, err)
	assert.Equal(t, "No recommended update leads from 4.16.9 towards 4.17. B A", summary(found))
}

func TestAGraphOfAnotherClusterIsAnError(t *testing.T) {
	_, err := search(t, queryTo(18, New("4.16.77", Channel("stable-4.16"))), Train())
	require.ErrorContains(t, err, "stable-4.16.json does not contain the cluster's release, 4.16.77")

	onArm := New("4.16.9", Channel("stable-4.16"))
	onArm.Version.Status.Desired.Image = Image("4.16.9-aarch64")
	_, err = search(t, queryTo(18, onArm), Train())
	require.ErrorContains(t, err, "stable-4.16.json is for another architecture")

	own, err := route.Parse("stable-4.17", "own.json", Graph("4.16.9>4.17.9"))
	require.NoError(t, err)
	foreign := strings.ReplaceAll(string(Graph("4.17.9>4.18.1")), Digest("4.17.9"), Digest("arm"))
	later, err := route.Parse("stable-4.18", "later.json", []byte(foreign))
	require.NoError(t, err)
	_, err = queryTo(18, New("4.16.9", Channel("stable-4.17"))).Search([]*route.Graph{own, later})
	require.ErrorContains(t, err, "own.json and later.json are for different architectures")
}

func FuzzGraph(f *testing.F) {
	f.Add(Graph("4.16.9>4.17.9", "4.17.9>4.16.9", "4.17.9>4.18.1?Risk", "4.17.9>4.17.9+a", "4.17.9+a>4.17.9"))
	f.Add(graphWithRules(promQL("even"), `{"type":"Future"}`, promQL("odd"), always))
	f.Fuzz(func(t *testing.T, data []byte) {
		graph, err := route.Parse("stable-4.18", "fuzz", data)
		if err != nil {
			return
		}
		graphs := []*route.Graph{graph}
		query := queryTo(18, New("4.16.9", Channel("stable-4.18")))
		answers := []update.Exposure{update.NotExposed, update.UnknownExposure, update.Exposed}
		for _, questions := range []func([]*route.Graph) []string{query.NextQuestions, query.RemainingQuestions} {
			for _, question := range questions(graphs) {
				require.NotContains(t, query.Answers, question)
				query.Answers[question] = answers[len(question)%len(answers)]
			}
		}
		found, err := query.Search(graphs)
		for _, hop := range found.Hops {
			require.True(t, hop.IsRecommended())
		}
		require.True(t, err != nil || found.NoRoute != nil || found.Hops[len(found.Hops)-1].Version.Minor() == query.Goal)
	})
}
