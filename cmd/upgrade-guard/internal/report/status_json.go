package report

import (
	"time"

	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/nodes"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/progress"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
)

type statusJSON struct {
	commonJSON
	State      progress.State          `json:"state"`
	WhyUnknown string                  `json:"whyUnknown,omitempty"`
	From       string                  `json:"from"`
	Target     string                  `json:"target"`
	Accepted   bool                    `json:"accepted"`
	Started    time.Time               `json:"started,omitzero"`
	Operators  countJSON               `json:"operators"`
	Pools      []v1alpha1.PoolProgress `json:"pools"`
	Working    []workJSON              `json:"working"`
	Findings   []findingJSON           `json:"findings"`
}

type countJSON struct {
	Updated int `json:"updated"`
	Total   int `json:"total"`
}

type workJSON struct {
	Node     string      `json:"node"`
	Pool     string      `json:"pool"`
	Phase    nodes.Phase `json:"phase"`
	Degraded bool        `json:"degraded"`
	Since    time.Time   `json:"since,omitzero"`
}

func (s *Status) json() any { return s.encoded() }

func (s *Status) encoded() *statusJSON {
	verdict := verdictJSON(s.Standing())
	encoded := &statusJSON{
		commonJSON: common(s.Cluster, verdict),
		State:      s.State,
		WhyUnknown: s.WhyUnknown,
		From:       s.From,
		Target:     s.To,
		Accepted:   !s.Pending,
		Started:    s.Started,
		Operators:  countJSON(s.Operators),
		Pools:      list(s.Pools),
		Working:    []workJSON{},
		Findings:   verdict.Findings,
	}
	for _, work := range s.Working {
		encoded.Working = append(encoded.Working, workJSON{
			Node:     text.Line(work.Node),
			Pool:     text.Line(work.Pool),
			Phase:    work.Phase,
			Degraded: work.Failed,
			Since:    work.Since,
		})
	}
	return encoded
}
