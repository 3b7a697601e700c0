package report

import (
	"strings"

	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/plan"
	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/plan/route"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/assessment"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/update"
)

type planJSON struct {
	commonJSON
	Basis       plan.Basis    `json:"basis"`
	Hops        []hopJSON     `json:"hops"`
	Finish      *hopJSON      `json:"finish,omitempty"`
	Closed      *noRouteJSON  `json:"closed,omitempty"`
	WayOut      string        `json:"wayOut,omitempty"`
	LeftToAdmin string        `json:"leftToAdmin,omitempty"`
	Mirror      []string      `json:"mirror"`
	Reboots     *rebootsJSON  `json:"reboots,omitempty"`
	Unmoved     []unmovedJSON `json:"unmoved"`
	FirstHop    *updateJSON   `json:"firstHop,omitempty"`
}

// releaseJSON is what is known of the release that a hop goes to.
type releaseJSON struct {
	Channel string        `json:"channel"`
	Version string        `json:"version,omitempty"`
	Image   string        `json:"image,omitempty"`
	Digest  string        `json:"digest,omitempty"`
	Risks   []update.Risk `json:"risks"`
}

type hopJSON struct {
	To string `json:"to"`
	releaseJSON
	UpdateFirst  []string      `json:"updateFirst"`
	MayPause     []string      `json:"mayPause"`
	BlockedBy    []string      `json:"blockedBy"`
	UpdateByHand []string      `json:"updateByHand"`
	Findings     []findingJSON `json:"findings"`
	Commands     []string      `json:"commands"`
	Steps        []stepJSON    `json:"steps"`
}

type stepJSON struct {
	Text     string   `json:"text"`
	Commands []string `json:"commands"`
}

type noRouteJSON struct {
	Why         string        `json:"why"`
	Conditional []releaseJSON `json:"conditional"`
	Command     string        `json:"command,omitempty"`
}

type rebootsJSON struct {
	Planned    int               `json:"planned"`
	Fewest     int               `json:"fewest"`
	AtEveryHop int               `json:"atEveryHop"`
	Pools      []poolRebootsJSON `json:"pools"`
}

type poolRebootsJSON struct {
	Name           string `json:"name"`
	Nodes          int    `json:"nodes"`
	MaxUnavailable int    `json:"maxUnavailable,omitempty"`
	Rounds         int    `json:"rounds,omitempty"`
	Updates        int    `json:"updates"`
}

type unmovedJSON struct {
	Cause string   `json:"cause"`
	Nodes []string `json:"nodes"`
}

func (r *Plan) wayOut(via Connection) string {
	var steps []string
	for _, step := range r.BackOut {
		steps = append(steps, via.step(step).String())
	}
	return strings.Join(steps, " ")
}

func (r *Plan) json(via Connection) any {
	notChecked, skipped := r.unchecked()
	notes := r.notes()
	if len(r.Hops) > 0 {
		notes = append(notes, caveats[r.Basis])
	}
	result := &planJSON{
		commonJSON: encodeCommon(r.Cluster, notChecked, skipped, notes, via),
		Basis:      r.Basis,
		Hops:       []hopJSON{},
		Closed:     r.encodeNoRoute(via),
		WayOut:     r.wayOut(via),
		Mirror:     []string{},
		Unmoved:    []unmovedJSON{},
	}
	if r.Finish != nil {
		result.Finish = new(encodeHop(r.Finish, via))
	} else {
		result.FirstHop = new(encodeUpdate(assessment.Update{Verdict: r.Today}, via))
	}
	for i := range r.Hops {
		hop := &r.Hops[i]
		result.Hops = append(result.Hops, encodeHop(hop, via))
		if r.ByDigest && hop.Image != "" {
			result.Mirror = append(result.Mirror, hop.Image)
		}
	}
	if r.Coverage.Extent == kind.Whole && len(r.Hops) > 0 {
		result.Reboots = encodeReboots(r.Reboots)
	}
	if len(r.Hops) > 0 {
		result.LeftToAdmin = leftToAdmin
	}
	for _, set := range r.Unmoved {
		result.Unmoved = append(result.Unmoved, unmovedJSON{Cause: unmovedCauses[set[0].OS].key, Nodes: allNames(set)})
	}
	return result
}

func encodeReboots(reboots plan.Reboots) *rebootsJSON {
	encoded := &rebootsJSON{Planned: reboots.Planned, Fewest: reboots.Fewest, AtEveryHop: reboots.AtEveryHop, Pools: []poolRebootsJSON{}}
	for _, pool := range reboots.Pools {
		encoded.Pools = append(encoded.Pools, poolRebootsJSON(pool))
	}
	return encoded
}

func (r *Plan) encodeNoRoute(via Connection) *noRouteJSON {
	if r.NoRoute == nil {
		return nil
	}
	closed := &noRouteJSON{Why: r.whyNoRoute(), Conditional: []releaseJSON{}}
	for _, hop := range r.NoRoute.Conditional {
		closed.Conditional = append(closed.Conditional, encodeRelease(hop))
	}
	if len(r.NoRoute.Conditional) > 0 {
		closed.Command = via.command(r.commandAcceptingRisks())
	}
	return closed
}

func encodeRelease(hop route.Hop) releaseJSON {
	return releaseJSON{
		Channel: hop.Channel,
		Version: hop.Version.String(),
		Image:   hop.Image,
		Digest:  hop.Digest(),
		Risks:   clippedRisks(hop.Risks),
	}
}

func encodeHop(hop *plan.Hop, via Connection) hopJSON {
	encoded := hopJSON{
		To:           hop.To.Minor().String(),
		releaseJSON:  encodeRelease(hop.Hop),
		UpdateFirst:  list(hop.UpdateFirst),
		MayPause:     list(hop.MayPause),
		BlockedBy:    list(hop.Verdict.Blockers()),
		UpdateByHand: allNames(hop.ByHand),
		Findings:     encodeFindings(hop.Findings(), via),
	}
	for _, step := range hop.Steps {
		commands := via.commands(step.Commands)
		encoded.Commands = append(encoded.Commands, commands...)
		encoded.Steps = append(encoded.Steps, stepJSON{Text: step.Explained(), Commands: commands})
	}
	return encoded
}
