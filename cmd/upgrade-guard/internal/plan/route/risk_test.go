package route_test

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	configv1 "github.com/openshift/api/config/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/plan/route"
	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/test/random"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/update"
)

// graphWithRules returns a graph of one update, whose risk has the given matching rules and claims an exposure of its own.
func graphWithRules(rules ...string) []byte {
	return fmt.Appendf(nil, `{"nodes":[{"version":"4.16.9","payload":"a"},{"version":"4.17.9","payload":"b"}],"edges":[],"conditionalEdges":[`+
		`{"edges":[{"from":"4.16.9","to":"4.17.9"}],"risks":[{"name":"A","exposure":"NotExposed","matchingRules":[%s]}]}]}`, strings.Join(rules, ","))
}

func promQL(query string) string { return `{"type":"PromQL","promql":{"promql":"` + query + `"}}` }

const always = `{"type":"Always"}`

func exposures(found route.Route) []update.Exposure {
	hops := found.Hops
	if found.NoRoute != nil {
		hops = found.NoRoute.Conditional
	}
	var all []update.Exposure
	for _, risk := range hops[0].Risks {
		all = append(all, risk.Exposure)
	}
	return all
}

func TestTheFirstMatchingRuleWithAnAnswerDecides(t *testing.T) {
	for name, c := range map[string]struct {
		rules []string
		want  update.Exposure
	}{
		"no rule":                  {nil, update.UnknownExposure},
		"Always":                   {[]string{always, promQL("no")}, update.Exposed},
		"a query that gives 1":     {[]string{promQL("yes"), promQL("no")}, update.Exposed},
		"a query that gives 0":     {[]string{promQL("no"), always}, update.NotExposed},
		"a query with no answer":   {[]string{promQL("fails")}, update.UnknownExposure},
		"no answer, then Always":   {[]string{promQL("fails"), always}, update.Exposed},
		"no answer, then 0":        {[]string{promQL("fails"), promQL("no")}, update.NotExposed},
		"an unknown type":          {[]string{`{"type":"Future"}`}, update.UnknownExposure},
		"an unknown type, then 0":  {[]string{`{"type":"Future"}`, promQL("no")}, update.NotExposed},
		"PromQL without its query": {[]string{`{"type":"PromQL"}`}, update.UnknownExposure},
	} {
		t.Run(name, func(t *testing.T) {
			graph, err := route.Parse("stable-4.17", "graph", graphWithRules(c.rules...))
			require.NoError(t, err)
			q := queryTo(17, New("4.16.9", Channel("stable-4.17")))
			q.Answers = route.Answers{"yes": update.Exposed, "no": update.NotExposed, "fails": update.UnknownExposure}
			found, err := q.Search([]*route.Graph{graph})
			require.NoError(t, err)
			assert.Equal(t, []update.Exposure{c.want}, exposures(found))
			assert.Equal(t, c.want == update.NotExposed, found.NoRoute == nil)
		})
	}
}

func TestTheVerdictOfTheClusterWinsOnTheFirstHop(t *testing.T) {
	const exposed, notExposed, unknown = update.Exposed, update.NotExposed, update.UnknownExposure
	for name, c := range map[string]struct {
		status          metav1.ConditionStatus
		reason, message string
		want            []update.Exposure
	}{
		"recommended":           {"True", "AsExpected", "", []update.Exposure{notExposed, notExposed}},
		"one risk applies":      {"False", "Arm", "Fails. https://example.com/1", []update.Exposure{exposed, notExposed}},
		"both risks apply":      {"False", "MultipleReasons", "Fails. https://example.com/1\n\nHangs. https://example.com/2", []update.Exposure{exposed, exposed}},
		"one was not evaluated": {"Unknown", "EvaluationFailed", "Could not evaluate exposure to update risk Ceph (timeout)", []update.Exposure{notExposed, unknown}},
		"an unfamiliar message": {"False", "Other", "No.", []update.Exposure{unknown, unknown}},
	} {
		t.Run(name, func(t *testing.T) {
			cluster := New("4.16.9", Channel("stable-4.17"), Reports(configv1.RetrievedUpdates, "True", "", ""), Conditional("4.17.9", c.status, c.reason, c.message))
			if c.status == "True" {
				Offer("4.17.9")(cluster)
			}
			cluster.Version.Status.ConditionalUpdates[0].Risks = []configv1.ConditionalUpdateRisk{
				{Name: "Arm", Message: "Fails.", URL: "https://example.com/1"},
				{Name: "Ceph", Message: "Hangs.", URL: "https://example.com/2"},
			}
			q := queryTo(17, cluster)
			q.Answers = route.Answers{"Arm": notExposed, "Ceph": exposed}
			found, err := search(t, q, Graphs{"stable-4.17": {"4.16.9>4.17.9?Arm?Ceph"}})
			require.NoError(t, err)
			assert.Equal(t, c.want, exposures(found))
			assert.Equal(t, c.status == "True", found.NoRoute == nil)
		})
	}
}

func TestTheQuestionsGiveTheSameRouteAsAllAnswers(t *testing.T) {
	random.Check(t, func(t *rapid.T) {
		entries := []string{"4.10.0"}
		for from := range 9 {
			for to := from + 1; to < min(12, from/3*3+6); to++ {
				risks := rapid.SampledFrom([]string{"none", "", "?A", "?B", "?C", "?D?A", "?E?NodesHang"}).Draw(t, "update")
				if risks != "none" {
					entries = append(entries, fmt.Sprintf("4.%d.%d>4.%d.%d%s", 10+from/3, from%3, 10+to/3, to%3, risks))
				}
			}
		}
		graph, err := route.Parse("stable-4.13", "graph", Graph(entries...))
		require.NoError(t, err)
		graphs := []*route.Graph{graph}
		truth := route.Answers{}
		for _, name := range []string{"A", "B", "C", "D", "E", "NodesHang"} {
			truth[name] = rapid.SampledFrom([]update.Exposure{update.Exposed, update.NotExposed, update.UnknownExposure}).Draw(t, name)
		}
		q := queryTo(13, New("4.10.0", Channel("stable-4.13")))
		accepting(q)
		ask := func(questions []string) {
			for _, question := range questions {
				require.NotContains(t, q.Answers, question)
				q.Answers[question] = truth[question]
			}
		}
		if rapid.Bool().Draw(t, "in one round") {
			ask(q.RemainingQuestions(graphs))
		} else {
			for questions := q.NextQuestions(graphs); len(questions) > 0; questions = q.NextQuestions(graphs) {
				ask(questions)
			}
		}
		got, err := q.Search(graphs)
		require.NoError(t, err)

		maps.Copy(q.Answers, truth)
		want, err := q.Search(graphs)
		require.NoError(t, err)
		require.Equal(t, want.Hops, got.Hops)
		if want.NoRoute != nil {
			require.Equal(t, want.NoRoute.Conditional, got.NoRoute.Conditional)
		}
	})
}
