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

// A file of collect is a JSON List, as oc writes one. Its first item is an inventory, and the others are the objects,
// each with only the Fields of its kind. Users keep such files, so every later release has to read this format.

// inventoryKind is found only in files. No API server serves it.
var inventoryKind = kind.Declare(kind.Resource{
	GVR:  v1alpha1.GroupVersion.WithResource("collectioninventories"),
	Kind: "CollectionInventory",
}, func(i *inventory) *inventory { return i })

// inventory says when a cluster was read, and how much of each kind.
type inventory struct {
	metav1.TypeMeta
	metav1.ObjectMeta `json:"metadata"`
	Time              metav1.Time `json:"time"`
	Kinds             []stock     `json:"kinds"`
}

// stock is what was read of one kind.
type stock struct {
	Kind     string `json:"kind"`
	Objects  int    `json:"objects"`
	Coverage string `json:"coverage"`
	Why      string `json:"why,omitempty"`
}

// coverageNames are the words of the format, and never change.
var coverageNames = map[kind.Extent]string{kind.Whole: "Whole", kind.NoAPI: "NotServed", kind.Missing: "NotRead"}

// stockName tells a kind from the others, even from those of the same resource. It never changes either.
func stockName(resource *kind.Resource) string {
	return path.Join(resource.GVR.GroupResource().String(), resource.Only.Namespace, resource.Only.Name)
}

// Collected is one kind as collect has read it.
type Collected struct {
	Resource *kind.Resource
	Coverage kind.Coverage
	Objects  []json.RawMessage
}

// Write writes a file of collect, with an object on each line.
func Write(out io.Writer, kinds []Collected, at time.Time) error {
	head := inventory{
		TypeMeta:   metav1.TypeMeta{APIVersion: v1alpha1.GroupVersion.String(), Kind: inventoryKind.Kind},
		ObjectMeta: metav1.ObjectMeta{Name: "cluster"},
		Time:       metav1.NewTime(at),
	}
	for _, k := range kinds {
		head.Kinds = append(head.Kinds, stock{
			Kind:     stockName(k.Resource),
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
	// The kind comes last, so that a cut shows even in a copy that was turned into YAML.
	_, _ = fmt.Fprintln(w, "\n"+`],"kind":"List"}`)
	return w.Flush()
}

// takeInventory applies the inventory among a file's entries, if there is one.
func (c *collection) takeInventory(f *file, entries []entry) error {
	i := slices.IndexFunc(entries, func(e entry) bool { return e.resource == inventoryKind.Resource && e.object != nil })
	if i < 0 {
		return nil
	}
	listed := inventoryKind.Values([]kind.Item{entries[i].item})[0]
	if listed.Time.After(c.collectedAt) {
		c.collectedAt = listed.Time.Time
	}
	c.collectedFiles = append(c.collectedFiles, f)

	found := map[*kind.Resource]int{}
	for _, e := range entries {
		found[e.resource]++
	}
	for _, resource := range c.kinds {
		i := slices.IndexFunc(listed.Kinds, func(s stock) bool { return s.Kind == stockName(resource) })
		if i < 0 { // An earlier release did not read this kind.
			continue
		}
		s := listed.Kinds[i]
		switch {
		case found[resource] < s.Objects:
			return f.Errorf("holds %d of the %d %s that were collected; it was cut short or edited", found[resource], s.Objects, noun(resource))
		case s.Coverage == coverageNames[kind.Whole]:
			c.of(resource).suppliers[f] = true
		case s.Coverage == coverageNames[kind.NoAPI]:
			c.of(resource).unsupplied = kind.Coverage{Extent: kind.NoAPI, Why: s.Why}
		default:
			delete(c.of(resource).suppliers, f)
			c.of(resource).unsupplied = kind.Coverage{Extent: kind.Missing, Why: s.Why}
		}
	}
	return nil
}

// isOneCollection reports whether one file of collect holds all of the cluster's objects, so that they are as good as live.
func (c *collection) isOneCollection() bool {
	if len(c.collectedFiles) != 1 {
		return false
	}
	for resource, found := range c.byKind {
		if resource == cluster.PolicyKind.Resource || resource == cluster.SignatureKind.Resource {
			continue
		}
		for supplier := range found.suppliers {
			if supplier != c.collectedFiles[0] {
				return false
			}
		}
	}
	return true
}
