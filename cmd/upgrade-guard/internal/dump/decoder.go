package dump

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/upgrade-guard/upgrade-guard/webhook/cluster"
)

const maxListDepth = 4

// decoder finds the objects in one file. Its methods may run concurrently.
type decoder struct {
	kinds Kinds
	file  *file
	data  []byte
	// aliasBytes is how much the file's YAML aliases have expanded to so far.
	aliasBytes atomic.Int64
}

// entry is one thing that a file says of a kind: an object, or only that the file covers the kind.
// An entry without a kind stands for something that is not read.
type entry struct {
	kind *cluster.Resource
	*object
	whyPartial string
	note       string
}

// position is where a value stands in the file.
type position struct {
	// offset is where its document or YAML list item begins.
	offset int
	// depth counts the lists around it.
	depth int
	// implied is the type that it may leave unsaid, as an item of a typed list such as a NodeList.
	implied metav1.TypeMeta
	// nearEnd is set for the last two objects of a YAML file, which show whether it was cut short.
	nearEnd bool
}

// header is what any object or list has.
type header struct {
	metav1.TypeMeta
	Metadata struct {
		Name, Namespace, Continue string
		Labels                    map[string]string
	}
	Items []rawJSON
}

// rawJSON is json.RawMessage without the copy. That is safe with json.Unmarshal, as a file's bytes never change.
type rawJSON []byte

func (r *rawJSON) UnmarshalJSON(value []byte) error {
	*r = value
	return nil
}

// itemType returns the type of a typed list's items.
func (h header) itemType() metav1.TypeMeta {
	if kind, typed := strings.CutSuffix(h.Kind, "List"); typed && kind != "" {
		return metav1.TypeMeta{APIVersion: h.APIVersion, Kind: kind}
	}
	return metav1.TypeMeta{}
}

// decode returns all that a file holds, or an error.
func decode(kinds Kinds, f *file, data []byte) ([]entry, error) {
	d := &decoder{kinds: kinds, file: f, data: withoutPrompts(normalize(data))}
	entries, err := d.documents()
	if err == nil && slices.ContainsFunc(entries, func(e entry) bool { return e.kind != nil }) {
		return entries, nil
	}
	switch message := capturedMessage(d.data); {
	case message == nil:
		return entries, err
	case err == nil: // Many of oc's messages happen to be valid YAML.
		return []entry{{note: message.Error()}}, nil
	default:
		return nil, message
	}
}

func (d *decoder) documents() ([]entry, error) {
	trimmed := bytes.TrimSpace(d.data)
	if len(trimmed) == 0 {
		return nil, errors.New("is empty; the command that wrote it may have failed")
	}
	if trimmed[0] != '{' && trimmed[0] != '[' {
		return d.yamlDocuments()
	}
	entries, err := d.jsonDocuments()
	if _, syntax := errors.AsType[*json.SyntaxError](err); syntax { // YAML has braces too.
		if entries, yamlErr := d.yamlDocuments(); yamlErr == nil || errors.Is(yamlErr, errAliases) {
			return entries, yamlErr
		}
	}
	return entries, err
}

func (d *decoder) jsonDocuments() ([]entry, error) {
	if json.Valid(d.data) { // Most files are one document, which needs no copy.
		return d.value(d.data, position{})
	}
	var all []entry
	for stream := json.NewDecoder(bytes.NewReader(d.data)); ; {
		var document json.RawMessage
		at := position{offset: int(stream.InputOffset())}
		err := stream.Decode(&document)
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			return nil, fmt.Errorf("line %d: %w", d.lineAt(int(syntax.Offset)-1), err)
		} else if errors.Is(err, io.EOF) {
			return all, nil
		} else if err != nil {
			return nil, d.cutShort()
		}
		entries, err := d.value(document, at)
		if err != nil {
			return nil, err
		}
		all = append(all, entries...)
	}
}

// value decodes one valid JSON value: an object, a list, or an array of those.
func (d *decoder) value(value []byte, at position) ([]entry, error) {
	if at.depth > maxListDepth {
		return nil, d.errorAt(value, at, "lists are nested past the limit of %d", maxListDepth)
	}
	h := header{TypeMeta: at.implied}
	switch value = bytes.TrimSpace(value); value[0] {
	case 'n': // An empty document is null.
		return nil, nil
	case '[':
		_ = json.Unmarshal(value, &h.Items) // It is a valid array.
		return d.list(h, at)
	case '{':
	default:
		return nil, d.errorAt(value, at, "this is not a Kubernetes object")
	}

	isKubernetes := json.Unmarshal(value, &h) == nil
	kinds := d.kindsOf(h, value)
	switch {
	case len(kinds) > 0:
		return d.objects(kinds, h, value, at)
	case !isKubernetes: // Files that are not about Kubernetes use "kind" and "metadata" too.
		return []entry{{}}, nil
	case h.Metadata.Name == "" && h.APIVersion != "" && d.startsEssentialKind(h.Kind):
		return nil, d.errorAt(value, at, "the object has no whole kind and name; the file may be cut short")
	case h.Items != nil || h.Metadata.Name == "" && strings.HasSuffix(h.Kind, "List"):
		return d.list(h, at)
	case isMistypedPolicy(h):
		return nil, d.errorAt(value, at, "a policy has apiVersion %s and kind %s, not %q and %q",
			cluster.PolicyKind.GVR.GroupVersion(), cluster.PolicyKind.Kind, h.APIVersion, h.Kind)
	default:
		return []entry{{}}, nil
	}
}

func (d *decoder) list(h header, at position) ([]entry, error) {
	inside := position{offset: at.offset, depth: at.depth + 1, implied: h.itemType()}
	entries, err := inParallel(len(h.Items), func(i int) ([]entry, error) { return d.value(h.Items[i], inside) })
	return append(entries, d.listCoverage(h, entries)...), err
}

// listCoverage returns what a list says beyond its items: which kinds it is a list of, and whether it is only a page.
func (d *decoder) listCoverage(h header, items []entry) []entry {
	var kinds []*cluster.Resource
	switch place := d.file.place; {
	case !strings.HasSuffix(h.Kind, "List"):
	case place.gathered(), len(items) == 0 && h.Kind == "List":
		kinds = place.kinds
	case len(items) == 0:
		kinds = d.kinds.declaredAs(h.APIVersion, h.itemType().Kind)
	}
	why := ""
	if h.Metadata.Continue != "" {
		why = "the list is only one page of a longer one"
		kinds = d.kinds.where(func(kind *cluster.Resource) bool {
			return slices.Contains(kinds, kind) || slices.ContainsFunc(items, func(e entry) bool { return e.kind == kind })
		})
	}
	var entries []entry
	for _, kind := range kinds {
		entries = append(entries, entry{kind: kind, whyPartial: why})
	}
	return entries
}

func (d *decoder) startsEssentialKind(name string) bool {
	return slices.ContainsFunc(d.kinds.All, func(kind *cluster.Resource) bool {
		return d.kinds.isEssential(kind) && strings.HasPrefix(kind.Kind, name)
	})
}

func isMistypedPolicy(h header) bool {
	policy := cluster.PolicyKind
	return h.Metadata.Name == policy.Only.Name && (h.Kind == policy.Kind || h.GroupVersionKind().Group == policy.GVR.Group)
}

// inParallel decodes n parts on all cores. It returns their entries in order, or the error of the first that fails.
func inParallel(n int, part func(i int) ([]entry, error)) ([]entry, error) {
	if n == 1 {
		return part(0)
	}
	entries, errs := make([][]entry, n), make([]error, n)
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(n, runtime.GOMAXPROCS(0)) {
		workers.Go(func() {
			for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
				if entries[i], errs[i] = part(i); errs[i] != nil {
					next.Store(int64(n)) // Every earlier part has been started, and no later one is needed.
				}
			}
		})
	}
	workers.Wait()
	if i := slices.IndexFunc(errs, func(err error) bool { return err != nil }); i >= 0 {
		return nil, errs[i]
	}
	return slices.Concat(entries...), nil
}

func (d *decoder) cutShort() error {
	return fmt.Errorf("line %d: the file is cut short", d.lineAt(len(bytes.TrimRight(d.data, "\n"))))
}

// errorAt gives the line where a value begins: exactly for JSON, and for YAML that of its document or list item.
func (d *decoder) errorAt(value []byte, at position, format string, a ...any) error {
	offset := at.offset + max(bytes.Index(d.data[at.offset:], value), 0)
	return fmt.Errorf("line %d: %w", d.lineAt(offset), fmt.Errorf(format, a...))
}

func (d *decoder) lineAt(offset int) int {
	return 1 + bytes.Count(d.data[:min(max(offset, 0), len(d.data))], []byte("\n"))
}
