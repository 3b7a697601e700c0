package policy

// Effect is what a finding does once the policy is applied. Only this package sets an effect.
type Effect int

// These are the effects, from the weakest to the strongest. The zero Effect means that there is nothing to report.
const (
	Warns          Effect = iota + 1
	Overridden            // The finding would refuse the request, but an override waives it.
	AuditedByRule         // The finding would refuse the request, but its rule has its own mode Audit.
	Audited               // The finding would refuse the request, but the global mode is Audit.
	Refuses               // The finding refuses the request.
	BlocksProgress        // The finding is blocking the update in progress. No mode changes this effect.
)

// Blocks reports whether the finding refuses a request or is blocking the update in progress.
func (e Effect) Blocks() bool { return e >= Refuses }

// BlocksIfEnforced reports whether the finding blocks, or would block if the global mode were Enforce.
// Exit codes, the condition NextMinorAllowed, the metrics and every report use this one definition.
func (e Effect) BlocksIfEnforced() bool { return e >= Audited }

// IsAudited reports whether only an audit mode, global or of the rule, keeps the finding from refusing the request.
func (e Effect) IsAudited() bool { return e == Audited || e == AuditedByRule }

// Is reports whether e is the other effect. Its method values, such as Refuses.Is, are filters for a Verdict.
func (e Effect) Is(other Effect) bool { return e == other }

// Label introduces a problem that would have refused the request. It is empty for the other effects.
func (e Effect) Label() string {
	switch {
	case e.IsAudited():
		return "WOULD BLOCK (audit mode): "
	case e == Overridden:
		return "OVERRIDDEN: "
	default:
		return ""
	}
}

// AnyEffect is the filter that selects every finding.
func AnyEffect(Effect) bool { return true }
