package plan

import (
	"slices"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
)

// ownPause is the value with which a plan pauses a MachineHealthCheck. It lets a later plan tell that pause from the
// admin's own, which no step sets or lifts.
const ownPause = "upgrade-guard"

// healthChecks has the names of the MachineHealthChecks that a plan pauses and resumes, by their state.
type healthChecks struct{ running, paused []string }

func healthChecksOf(snapshot *cluster.Snapshot) healthChecks {
	var checks healthChecks
	for _, check := range cluster.HealthCheckKind.In(snapshot.Listings) {
		switch {
		case check.PausedBy == ownPause:
			checks.paused = append(checks.paused, check.Name)
		case !check.Paused && !check.OnlyTermination:
			checks.running = append(checks.running, check.Name)
		}
	}
	return checks
}

func (c healthChecks) all() []string {
	return slices.Sorted(slices.Values(slices.Concat(c.running, c.paused)))
}

// pauseHealthChecks must precede every step that reboots nodes. The command has no --overwrite, so it fails instead of
// replacing a pause that the admin has set since the plan was made.
func (r *runbook) pauseHealthChecks() {
	if names := r.checks.running; len(names) > 0 {
		r.addExplained("Pause "+text.Named("MachineHealthCheck", names)+":", "A MachineHealthCheck could otherwise replace a node that is only rebooting.",
			annotateHealthChecks(names, "="+ownPause))
		r.checks = healthChecks{paused: r.checks.all()}
	}
}

// resumeHealthChecks follows the last reboot of a hop that leaves no pool paused, because the admin may stay there for weeks.
func (r *runbook) resumeHealthChecks(lastHop bool) {
	if names := r.checks.paused; len(names) > 0 && (lastHop || len(r.paused) == 0) {
		r.add("Resume "+text.Named("MachineHealthCheck", names)+":", annotateHealthChecks(names, "-"))
		r.checks = healthChecks{running: r.checks.all()}
	}
}

// annotateHealthChecks returns the command that changes the pause annotation. The change is =VALUE, or - to remove it.
func annotateHealthChecks(names []string, change string) string {
	return "oc annotate machinehealthchecks.machine.openshift.io " + text.Command(names...) +
		" -n " + cluster.MachineAPINamespace + " " + cluster.HealthCheckPause + change
}
