package cluster

// PrecheckLabel has the value "true" on an alert that should be resolved before an update.
const PrecheckLabel = "openShiftUpdatePrecheck"

// Alerts is what a command learned from the cluster's monitoring. The collect command writes it to a file, so the JSON
// names here and in Alert must never change.
type Alerts struct {
	Firing []Alert `json:"firing,omitempty"`
	// WhyNotRead is set if the alerts could not be read. It starts in lower case and has no full stop.
	WhyNotRead string `json:"whyNotRead,omitempty"`
}

// Alert is a firing alert.
type Alert struct {
	Name      string `json:"name"`
	Severity  string `json:"severity,omitempty"`
	Namespace string `json:"namespace,omitempty"`
	// Precheck is true if the alert has PrecheckLabel.
	Precheck bool `json:"precheck,omitempty"`
}
