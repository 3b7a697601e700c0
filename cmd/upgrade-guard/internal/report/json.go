package report

import (
	"encoding/json"
	"io"
	"reflect"
	"slices"
	"time"

	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/source"
	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/assessment"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/nodes"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/policy"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/rules"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/update"
)

// The JSON output is a stable interface. Fields may be added, but never changed or removed. Lists are never null.

type clusterJSON struct {
	ID   string `json:"id"`
	Name string `json:"name"`
}

type commonJSON struct {
	Cluster    clusterJSON            `json:"cluster"`
	Time       time.Time              `json:"time"`
	Current    string                 `json:"current"`
	Mode       v1alpha1.Mode          `json:"mode"`
	Hosted     bool                   `json:"hosted"`
	NotChecked []string               `json:"notChecked"`
	Skipped    []v1alpha1.SkippedRule `json:"skipped"`
	Notes      []string               `json:"notes"`
	At         time.Time              `json:"at,omitzero"`
	Exemptions []exemptionJSON        `json:"exemptions"`
	Override   *policy.Override       `json:"override,omitempty"`
}

type updateJSON struct {
	Target     string                  `json:"target"`
	Type       update.Type             `json:"occasion,omitempty"`
	NamedBy    update.Source           `json:"namedBy,omitempty"`
	Verdict    v1alpha1.Verdict        `json:"verdict"`
	State      string                  `json:"state,omitempty"`
	Pools      []v1alpha1.PoolProgress `json:"pools,omitempty"`
	WouldDeny  bool                    `json:"wouldDeny"`
	Findings   []findingJSON           `json:"findings"`
	NotChecked []string                `json:"notChecked"`
	Skipped    []v1alpha1.SkippedRule  `json:"skipped"`
	Notices    []string                `json:"notices"`
}

type findingJSON struct {
	v1alpha1.Finding
	Nodes   []string  `json:"nodes"`
	Objects []string  `json:"objects"`
	Since   time.Time `json:"since,omitzero"`
}

func encodeCommon(c *source.Cluster, notChecked, skipped policy.Unchecked, notes []string, via Connection) commonJSON {
	return commonJSON{
		Cluster:    clusterJSON{ID: c.ID(), Name: c.Name},
		Time:       c.Time,
		Current:    update.Current(c.Version).String(),
		Mode:       c.Policy.Mode,
		Hosted:     c.Snapshot.Hosted,
		NotChecked: list(slices.Compact(slices.Sorted(slices.Values(notChecked.Rules())))),
		Skipped:    encodeSkipped(skipped, via),
		Notes:      list(via.allProse(notes)),
		At:         c.At,
		Exemptions: exemptionsOf(c),
		Override:   overrideOf(c),
	}
}

func encodeSkipped(skipped policy.Unchecked, via Connection) []v1alpha1.SkippedRule {
	encoded := skipped.Summary()
	for i := range encoded {
		encoded[i].Why = via.prose(encoded[i].Why)
	}
	return list(encoded)
}

func encodeUpdate(u assessment.Update, via Connection) updateJSON {
	encoded := updateJSON{
		Target:     u.Update.Name(),
		Type:       u.Type,
		NamedBy:    u.Update.NamedBy,
		Verdict:    u.Outcome().Answer(),
		WouldDeny:  u.WouldDeny(),
		Findings:   encodeFindings(u.Findings, via),
		NotChecked: list(u.NotChecked.Rules()),
		Skipped:    encodeSkipped(u.Skipped, via),
		Notices:    []string{},
	}
	for _, notice := range u.Notices() {
		encoded.Notices = append(encoded.Notices, via.step(notice).String())
	}
	if !u.Hosted {
		encoded.Notices = append(encoded.Notices, u.NotChecked.Sentences("Not checked")...)
	}
	if u.Progress != nil {
		encoded.State = string(u.Progress.State)
		encoded.Pools = u.Progress.Pools
	}
	return encoded
}

func encodeFindings(findings []policy.Finding, via Connection) []findingJSON {
	encoded := []findingJSON{}
	for _, finding := range findings {
		encoded = append(encoded, findingJSON{
			Finding: via.finding(finding).Summary(),
			Nodes:   allNames(finding.Nodes),
			Objects: list(finding.Objects),
			Since:   finding.Since,
		})
	}
	return encoded
}

func allNames(set nodes.Set) []string { return set.Names(set.Count()) }

// list returns a copy of a slice that is never nil, so that its JSON is never null.
func list[T any](items []T) []T { return append([]T{}, items...) }

func writeJSON(out io.Writer, report any) error {
	sanitize(reflect.ValueOf(report))
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(report)
}

// sanitize makes every string in a value safe to show. JSON only escapes a control character,
// so a program that prints a field would otherwise send the character to a terminal.
func sanitize(v reflect.Value) {
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		sanitize(v.Elem())
	case reflect.Slice:
		for i := range v.Len() {
			sanitize(v.Index(i))
		}
	case reflect.Struct:
		// A finding is already safe, and its fix has line breaks that must stay.
		if v.Type() != reflect.TypeFor[v1alpha1.Finding]() && v.Type() != reflect.TypeFor[time.Time]() {
			for _, field := range v.Fields() {
				sanitize(field)
			}
		}
	case reflect.String:
		v.SetString(rules.Plain(v.String()))
	default:
	}
}
