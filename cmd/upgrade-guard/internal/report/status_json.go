package report

import (
	"slices"
	"time"

	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/nodes"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/policy"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/progress"
)

type statusJSON struct {
	commonJSON
	State         progress.State          `json:"state"`
	WhyUnknown    string                  `json:"whyUnknown,omitempty"`
	From          string                  `json:"from"`
	Target        string                  `json:"target"`
	Accepted      bool                    `json:"accepted"`
	Started       time.Time               `json:"started,omitzero"`
	ConfigRollout bool                    `json:"configRollout,omitempty"`
	Message       string                  `json:"message,omitempty"`
	Operators     operatorsJSON           `json:"operators"`
	Pools         []v1alpha1.PoolProgress `json:"pools"`
	Working       []workJSON              `json:"working"`
	Findings      []findingJSON           `json:"findings"`
}

type operatorsJSON struct {
	Updated int      `json:"updated"`
	Total   int      `json:"total"`
	Pending []string `json:"pending"`
}

type workJSON struct {
	Node     string      `json:"node"`
	Pool     string      `json:"pool"`
	Phase    nodes.Phase `json:"phase"`
	Degraded bool        `json:"degraded"`
	Since    time.Time   `json:"since,omitzero"`
}

func (s *Status) json(via Connection) any { return s.encoded(via) }

func (s *Status) encoded(via Connection) *statusJSON {
	status := s.Progress
	encoded := &statusJSON{
		commonJSON:    encodeCommon(s.Cluster, status.NotChecked, status.Skipped, s.Cluster.Notes, via),
		State:         status.State,
		WhyUnknown:    status.WhyUnknown,
		From:          status.From,
		Target:        status.To,
		Accepted:      !status.Pending,
		Started:       status.Started,
		ConfigRollout: status.ConfigRollout,
		Message:       status.Message,
		Operators:     operatorsJSON{Updated: status.Operators.Updated, Total: status.Operators.Total, Pending: list(status.PendingOperators)},
		Pools:         list(status.Pools),
		Working:       []workJSON{},
		Findings:      encodeFindings(slices.Concat(status.Where(policy.BlocksProgress.Is), status.Where(policy.Warns.Is)), via),
	}
	for _, work := range status.Working {
		encoded.Working = append(encoded.Working, workJSON{Node: work.Node, Pool: work.Pool, Phase: work.Phase, Degraded: work.Failed, Since: work.Since})
	}
	return encoded
}
