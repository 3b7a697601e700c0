package report

import (
	"cmp"
	"slices"
	"time"

	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/source"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/assessment"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/policy"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/progress"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/rules"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/update"
)

// Check is the result of the check command.
type Check source.Result

const noNewUpdate = "the manifest does not request a new update, so the webhook would not check it"

// notCovered keeps a clean report from reading as a guarantee.
const notCovered = "This check does not cover the etcd backup, your applications, or later updates. To list all the steps of an update, run 'upgrade-guard plan'."

var withdrawStoredRequest = rules.Step{
	Text:    "The guard cannot refuse a request that is already stored, so the cluster may still start this update. To withdraw the request:",
	Command: "oc adm upgrade --clear",
}

var updateTypes = map[update.Type]string{
	update.StoredRequest:    " (already requested, and checked as if the request were new)",
	update.NewestPatch:      " (the newest available patch update)",
	update.NextMinor:        " (the next minor update)",
	update.UpdateInProgress: " (in progress)",
}

// typeOf says why the report has a section for an update.
func typeOf(section assessment.Section) string {
	if u := section.Update.Update; section.Type == update.NextMinor && u.NamedBy == update.FromRequest && !u.NoneAllowed {
		return " (the next minor update; no " + u.Name() + " release is among the available updates)"
	}
	return updateTypes[section.Type]
}

func (c *Check) describe(p page) {
	if c.Cluster.Namespace != "" {
		c.describeNamespace(p)
	} else {
		c.describeUpdates(p)
	}
	notChecked, skipped := c.Unchecked()
	describeLimits(p, c.Cluster, notChecked, skipped, notesOf((*source.Result)(c)))
	if c.Outcome() == policy.Passed && c.Cluster.Namespace == "" && len(c.Updates) > 0 {
		p.paragraph(notCovered)
	}
}

// notesOf returns the notes about the data of a cluster, and about a freeze or a closed maintenance window.
func notesOf(r *source.Result) []string {
	notes := slices.Clone(r.Cluster.Notes)
	if r.ClosedWindow != nil {
		notes = append(notes, "the policy does not allow a request for a minor update now. "+r.ClosedWindow.Message)
	}
	return notes
}

func (c *Check) describeUpdates(p page) {
	describeCluster(p, c.Cluster)
	if len(c.Updates) == 0 {
		p.heading(styled{text: text.Sentence(noNewUpdate)})
	}
	sections := c.Sections()
	for _, section := range sections {
		if section.Progress != nil {
			c.describeInProgress(p, section, sections)
		} else {
			describeVerdict(p, nameOf(section.Update.Update)+typeOf(section)+c.requestTime(), &section.Verdict, section.Own)
			describeRepeats(p, section, sections)
		}
		if section.Type == update.StoredRequest && len(section.Blockers()) > 0 {
			p.instruction(withdrawStoredRequest)
		}
		if section.Hosted {
			break
		}
	}
}

// describeInProgress shows the update in progress. A request that the cluster has not accepted has a section
// of its own with its verdict, so this section does not also call that request progressing.
func (c *Check) describeInProgress(p page, section assessment.Section, all []assessment.Section) {
	status := section.Progress
	switch {
	case status.ConfigRollout:
		p.heading(styled{text: (*Status)(c).subject()}, states[status.State].inHeading())
	case !status.Pending || status.State == progress.Stuck:
		p.heading(styled{text: nameOf(section.Update.Update) + typeOf(section)}, states[status.State].inHeading())
	case len(section.Own) > 0:
		p.heading(styled{text: "While the request for " + status.To + " is not accepted"})
	default:
		return
	}
	describeProgressFindings(p, section.Own, c.Cluster.Time, len(section.Own))
	describeRepeats(p, section, all)
}

// describeRepeats names the rules whose findings also apply to a section, and the sections that show those findings.
func describeRepeats(p page, section assessment.Section, all []assessment.Section) {
	var sentences []string
	for _, repeat := range section.Repeats {
		effect := " also applies to this update, as a warning."
		if repeat.Effect.BlocksIfEnforced() {
			effect = " also blocks this update."
		}
		sentence := "The " + repeat.Rule + " problem that is listed under " + subjectOf(all[repeat.ShownIn]) + effect
		if !slices.Contains(sentences, sentence) {
			sentences = append(sentences, sentence)
			p.paragraph(sentence)
		}
	}
}

func subjectOf(section assessment.Section) string {
	if section.Progress != nil && section.Progress.ConfigRollout {
		return "the rollout of the MachineConfig change"
	}
	return "the update to " + section.Update.Update.Name()
}

func (c *Check) requestTime() string {
	if c.Cluster.At.IsZero() {
		return ""
	}
	return ", requested at " + c.Cluster.At.Format(time.RFC3339)
}

func (c *Check) describeNamespace(p page) {
	title := "Namespace " + c.Cluster.Namespace
	if name := cmp.Or(c.Cluster.Name, c.Cluster.ID()); name != "" {
		title += " of cluster " + name
	}
	p.title(title + ", as of " + c.Cluster.Time.Format(time.RFC3339))
	v := &c.Updates[0].Verdict
	describeVerdict(p, "Node drains during a minor update"+c.requestTime(), v, v.Findings)
}

type checkJSON struct {
	commonJSON
	Namespace string       `json:"namespace,omitempty"`
	Updates   []updateJSON `json:"updates"`
	LaterHops []updateJSON `json:"laterHops,omitempty"`
}

func (c *Check) json(via Connection) any { return c.encoded(via) }

func (c *Check) encoded(via Connection) *checkJSON {
	notChecked, skipped := c.Unchecked()
	encoded := &checkJSON{
		commonJSON: encodeCommon(c.Cluster, notChecked, skipped, notesOf((*source.Result)(c)), via),
		Namespace:  c.Cluster.Namespace,
		Updates:    []updateJSON{},
	}
	for _, u := range c.Updates {
		encoded.Updates = append(encoded.Updates, encodeUpdate(u, via))
	}
	for _, hop := range c.LaterHops {
		encoded.LaterHops = append(encoded.LaterHops, encodeUpdate(assessment.Update{Verdict: hop}, via))
	}
	if len(c.Updates) == 0 {
		encoded.Notes = append(encoded.Notes, noNewUpdate)
	}
	return encoded
}
