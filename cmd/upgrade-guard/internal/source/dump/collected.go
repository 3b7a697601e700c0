package dump

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"path"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
)

// The collect command writes a JSON List in the same format as oc. The first item is an inventory. The other items are
// the objects, each with only the Fields of its kind. Users keep these files, so every later release must read this format.

// inventoryKind exists only in files. No API server serves it.
var inventoryKind = kind.Declare(kind.Resource{
	GVR:  v1alpha1.GroupVersion.WithResource("collectioninventories"),
	Kind: "CollectionInventory",
}, func(i *inventory) *inventory { return i })

// inventory records when a cluster was read, and how many objects of each kind were found.
type inventory struct {
	metav1.TypeMeta
	metav1.ObjectMeta `json:"metadata"`
	Time              metav1.Time   `json:"time"`
	Kinds             []kindSummary `json:"kinds"`
	// Alerts is absent if the cluster has no monitoring.
	Alerts *cluster.Alerts `json:"alerts,omitempty"`
}

// kindSummary records what was read of one kind.
type kindSummary struct {
	Kind     string `json:"kind"`
	Objects  int    `json:"objects"`
	Coverage string `json:"coverage"`
	Why      string `json:"why,omitempty"`
}

// coverageNames are part of the file format, and must never change.
var coverageNames = map[kind.Extent]string{kind.Whole: "Whole", kind.NoAPI: "NotServed", kind.Missing: "NotRead"}

// inventoryName identifies a kind, even among kinds of the same resource. The names are part of the file format, and must never change.
func inventoryName(resource *kind.Resource) string {
	return path.Join(resource.GVR.GroupResource().String(), resource.Only.Namespace, resource.Only.Name)
}

// Collected is what collect has read of one kind.
type Collected struct {
	Resource *kind.Resource
	Coverage kind.Coverage
	Objects  []json.RawMessage
}

// Write writes the output of collect, with one object on each line.
func Write(out io.Writer, kinds []Collected, alerts *cluster.Alerts, at time.Time) error {
	head := inventory{
		TypeMeta:   metav1.TypeMeta{APIVersion: v1alpha1.GroupVersion.String(), Kind: inventoryKind.Kind},
		ObjectMeta: metav1.ObjectMeta{Name: "cluster"},
		Time:       metav1.NewTime(at),
		Alerts:     alerts,
	}
	for _, k := range kinds {
		head.Kinds = append(head.Kinds, kindSummary{
			Kind:     inventoryName(k.Resource),
			Objects:  len(k.Objects),
			Coverage: coverageNames[k.Coverage.Extent],
			Why:      k.Coverage.Why,
		})
	}
	encoded, err := json.Marshal(head)
	if err != nil {
		return err
	}

	// A bufio.Writer keeps its first error for Flush.
	w := bufio.NewWriter(out)
	_, _ = fmt.Fprintf(w, `{"apiVersion":"v1","items":[`+"\n%s", encoded)
	for _, k := range kinds {
		for _, object := range k.Objects {
			_, _ = fmt.Fprintf(w, ",\n%s", object)
		}
	}
	// The kind comes last, so that truncation is detected even in a copy that was converted to YAML.
	_, _ = fmt.Fprintln(w, "\n"+`],"kind":"List"}`)
	return w.Flush()
}

// applyInventory checks a file's entries against its inventory, if it has one, and records the coverage of each kind.
func (c *collection) applyInventory(f *file, entries []entry) error {
	i := slices.IndexFunc(entries, func(e entry) bool { return e.resource == inventoryKind.Resource && e.object != nil })
	if i < 0 {
		return nil
	}
	listed := inventoryKind.Values([]kind.Item{entries[i].item})[0]
	if listed.Time.After(c.collectedAt) {
		c.collectedAt = listed.Time.Time
		c.alerts = listed.Alerts
	}
	c.collectedFiles = append(c.collectedFiles, f)

	found := map[*kind.Resource]int{}
	for _, e := range entries {
		found[e.resource]++
	}
	for _, resource := range c.kinds {
		i := slices.IndexFunc(listed.Kinds, func(s kindSummary) bool { return s.Kind == inventoryName(resource) })
		if i < 0 { // An earlier release did not read this kind.
			continue
		}
		s := listed.Kinds[i]
		switch {
		case found[resource] < s.Objects:
			return f.Errorf("the file contains only %d of the %d %s that were collected; it was truncated or edited", found[resource], s.Objects, displayName(resource))
		case s.Coverage == coverageNames[kind.Whole]:
			c.of(resource).sources[f] = true
		case s.Coverage == coverageNames[kind.NoAPI]:
			c.of(resource).notCollected = kind.Coverage{Extent: kind.NoAPI, Why: s.Why}
		default:
			delete(c.of(resource).sources, f)
			c.of(resource).notCollected = kind.Coverage{Extent: kind.Missing, Why: s.Why}
		}
	}
	return nil
}

// isOneCollection reports whether all of the cluster's objects come from one run of collect. They are then as complete as a live read.
func (c *collection) isOneCollection() bool {
	if len(c.collectedFiles) != 1 {
		return false
	}
	for resource, found := range c.byKind {
		if resource == cluster.PolicyKind.Resource || resource == cluster.SignatureKind.Resource {
			continue
		}
		for source := range found.sources {
			if source != c.collectedFiles[0] {
				return false
			}
		}
	}
	return true
}
