package cluster

import (
	"slices"

	machinev1beta1 "github.com/openshift/api/machine/v1beta1"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
)

// The Machine API acts only on the MachineHealthChecks in MachineAPINamespace. The annotation HealthCheckPause pauses
// a MachineHealthCheck, whatever its value is.
const (
	MachineAPINamespace = "openshift-machine-api"
	HealthCheckPause    = "cluster.x-k8s.io/paused"
)

// HealthCheckKind declares the MachineHealthCheck resource.
var HealthCheckKind = kind.Declare(kind.Resource{
	GVR:        machinev1beta1.GroupVersion.WithResource("machinehealthchecks"),
	Kind:       "MachineHealthCheck",
	Namespaced: true,
	Only:       kind.Selection{Namespace: MachineAPINamespace},
	Optional:   true,
	Fields: kind.Fields{
		"metadata": {"annotations": kind.FieldSet(HealthCheckPause)},
		"spec":     {"unhealthyConditions": kind.FieldSet("type")},
	},
	Dump: kind.DumpHints{ShortName: "mhc"},
}, healthCheckOf)

// HealthCheck is a MachineHealthCheck, which can replace a node that is only rebooting for an update.
type HealthCheck struct {
	Name string
	// OnlyTermination is true if the check reacts only to a cloud's notice that it will terminate an instance.
	OnlyTermination bool
	// Paused is true if the check has the annotation HealthCheckPause, and PausedBy is the annotation's value.
	Paused   bool
	PausedBy string
}

func healthCheckOf(check *machinev1beta1.MachineHealthCheck) HealthCheck {
	conditions := check.Spec.UnhealthyConditions
	isOther := func(c machinev1beta1.UnhealthyCondition) bool { return c.Type != "Terminating" }
	pausedBy, paused := check.Annotations[HealthCheckPause]
	return HealthCheck{
		Name:            check.Name,
		OnlyTermination: len(conditions) > 0 && !slices.ContainsFunc(conditions, isOther),
		Paused:          paused,
		PausedBy:        pausedBy,
	}
}
