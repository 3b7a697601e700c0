package main

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/source/dump"
	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/test/random"
	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/drain"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/rules"
)

// collected returns the file that collect writes for a user who may read all but some kinds.
func collected(t require.TestingT, c *Cluster, forbidden ...*kind.Resource) []byte {
	var kinds []dump.Collected
	for _, resource := range rules.CommandKinds() {
		read := dump.Collected{Resource: resource, Objects: resource.Kept().InListing(c.Listing(resource.Kept().Resource))}
		if slices.Contains(forbidden, resource) {
			read = dump.Collected{Resource: resource, Coverage: kind.Coverage{Extent: kind.Missing, Why: "you may not"}}
		}
		kinds = append(kinds, read)
	}
	var file bytes.Buffer
	require.NoError(t, dump.Write(&file, kinds, nil, c.Now))
	return file.Bytes()
}

// notCheckedList matches the list of rules that were not checked, up to any point in that list.
const notCheckedList = `Not checked.*\n\n(  \* .*\n)*  \* .*`

func checkInput(input []byte, arguments ...string) (output string, code int) {
	var out bytes.Buffer
	code = run(append([]string{"upgrade-guard", "check", "-f", "-", "--to", "4.19.7"}, arguments...), bytes.NewReader(input), &out, &out)
	return out.String(), code
}

func TestACollectedFileGivesTheVerdictOfTheCluster(t *testing.T) {
	random.Check(t, func(t *rapid.T) {
		c := random.Cluster(t)
		output, _ := checkInput(collected(t, c), "-o", "json")
		var report struct{ Updates []v1alpha1.AssessedUpdate }
		require.NoError(t, json.Unmarshal([]byte(output), &report), output)

		verdict := c.Judge(To("4.19.7"))
		want := []v1alpha1.Finding{}
		for _, finding := range verdict.Findings {
			want = append(want, finding.Summary())
		}
		require.Equal(t, want, report.Updates[0].Findings)
		require.ElementsMatch(t, verdict.NotChecked.Rules(), report.Updates[0].NotChecked)
	})
}

func TestInACollectedFileAnEmptyKindIsNotAnUnreadOne(t *testing.T) {
	c := New("4.18.20", Workload("shop/web", "min=1", On("worker-0", "worker-1")))
	output, code := checkInput(collected(t, c))
	assert.Zero(t, code, output)
	assert.NotContains(t, output, "kipped")

	for resource, rule := range map[*kind.Resource]string{
		drain.PodKind.Resource: "blocked-drain", drain.VMKind.Resource: "blocked-drain", cluster.PolicyKind.Resource: "maintenance-window",
	} {
		t.Run("forbidden "+resource.Kind, func(t *testing.T) {
			output, code := checkInput(collected(t, c, resource))
			assert.Equal(t, 2, code, output)
			assert.Regexp(t, notCheckedList+rule+".*: you may not", output)
		})
	}
	output, code = checkInput(collected(t, c, drain.PodKind.Resource), "--allow-missing", "blocked-drain")
	assert.Zero(t, code)
	assert.Regexp(t, `Skipped.*\n\n  \* blocked-drain: you may not\.`, output)
}

func TestACollectedFileThatLacksAPartIsRefused(t *testing.T) {
	whole := collected(t, New("4.18.20", Nodes("master", 1, Roles("master")), Nodes("worker", 1)))
	asYAML, err := yaml.JSONToYAML(whole)
	require.NoError(t, err)
	for format, c := range map[string]struct {
		file   []byte
		ending string
	}{"JSON": {whole, "\n"}, "YAML": {asYAML, "List\n"}} {
		t.Run(format, func(t *testing.T) {
			file, ending := c.file, c.ending
			_, code := checkInput(file)
			require.Zero(t, code)
			for size := 0; size < len(file)-len(ending); size += 1 + (len(file)-size)/10 {
				output, code := checkInput(file[:size])
				require.Equal(t, 2, code, size)
				require.Regexp(t, "^error: ", output)
			}
		})
	}
	withoutANode := regexp.MustCompile(`.*"name":"master-0".*\n`).ReplaceAll(whole, nil)
	output, _ := checkInput(withoutANode)
	assert.Contains(t, output, "1 of the 2 nodes that were collected")
}

// The file is as the first release with collect wrote it. It is never regenerated.
func TestAStoredFileOfCollectOpensWhole(t *testing.T) {
	file, err := os.ReadFile(filepath.Join(testdata, "collected-v1alpha1.json"))
	require.NoError(t, err)
	output, code := checkInput(file)
	assert.Equal(t, 1, code)
	assert.NotContains(t, output, "Note")
	found := []string{"kubelet-skew", "unpooled-nodes", "blocked-drain", "blocking-webhook", "removed-apis", "incompatible-addons"}
	for _, rule := range found {
		assert.Contains(t, output, "["+rule+"]")
	}
	// These rules read every kind that the file has. Only a rule on a later kind may lack data.
	for _, rule := range append(found, "unhealthy-operators", "not-upgradeable", "allowed-versions") {
		assert.NotRegexp(t, `(?m)^  \* [^:\n]*`+rule+`[,:]`, output)
	}
	var status bytes.Buffer
	assert.Equal(t, 1, run([]string{"upgrade-guard", "status", "-f", "-"}, bytes.NewReader(file), &status, &status))
	assert.Regexp(t, `\[blocked-drain\] This problem has lasted 50m\. .*shop/ledger`, status.String())
}

func TestExemptionsAreThoseOfTheTimeOfTheRequest(t *testing.T) {
	c := New("4.18.20", Platform, Nodes("infra", 1, Roles("infra")))
	exemption := Exempt("infra", "unpooled-nodes")
	exemption.Expires = new(metav1.NewTime(c.Now.Add(time.Hour)))
	Exempting(exemption)(c)
	at := func(d time.Duration) string { return c.Now.Add(d).UTC().Format(time.RFC3339) }

	output, code := checkInput(YAML(c.List()), "--at", at(time.Hour-time.Second))
	assert.Zero(t, code)
	assert.Contains(t, output, "requested at "+at(time.Hour-time.Second))
	assert.Contains(t, output, "Nodes with node-role.kubernetes.io/infra= are ignored by unpooled-nodes until "+at(time.Hour)+". Reason: to be scrapped")

	output, code = checkInput(YAML(c.List()), "--at", at(time.Hour))
	assert.Equal(t, 1, code)
	assert.NotContains(t, output, "Exempt")
}
