package plan

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/nodes"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/release"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/rules"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
)

// The commands name the API version, because workloadUpdateMethods has another path in v1.
const hyperConvergeds = "hyperconvergeds.v1beta1.hco.kubevirt.io"

// workloadUpdates follows the automatic updates of running VMs, which OpenShift Virtualization starts after its own update.
// They must be turned off while worker nodes are paused on an earlier release.
//
// The command that turns them off saves the methods in an annotation, so that a later plan can restore them.
type workloadUpdates struct {
	// object is the HyperConverged.
	object types.NamespacedName
	// methods is the value to restore. It is empty if that value is not known.
	methods []string
	// held is set while the updates are off and a step has to turn them on again.
	held bool
	// leftOff is set if the admin seems to have turned the updates off permanently.
	leftOff bool
}

// newWorkloadUpdates returns nil if the cluster does not run OpenShift Virtualization.
func newWorkloadUpdates(snapshot *cluster.Snapshot) *workloadUpdates {
	if all := cluster.HyperConvergedKind.In(snapshot.Listings); len(all) > 0 && !looksLikeFlag(all[0].Name) {
		found := all[0] // The operator allows only one.
		switch {
		case len(found.Methods) > 0:
			return &workloadUpdates{object: found.NamespacedName, methods: found.Methods}
		case len(found.SavedMethods) > 0:
			return &workloadUpdates{object: found.NamespacedName, methods: found.SavedMethods, held: true}
		default: // If a pool is paused, the admin has probably followed Red Hat's procedure by hand.
			paused := slices.ContainsFunc(snapshot.Pools, func(pool nodes.Pool) bool { return pool.Paused && pool.Size > 0 })
			return &workloadUpdates{object: found.NamespacedName, held: paused, leftOff: !paused}
		}
	}
	if !snapshot.FromDump && !snapshot.Coverage(cluster.HyperConvergedKind.Resource).IsIncomplete() {
		return nil
	}
	// Most dumps have the Subscription, but not the HyperConverged, whose name is fixed.
	for _, subscription := range cluster.SubscriptionKind.In(snapshot.Listings) {
		if subscription.Package == virtualizationPackage {
			return &workloadUpdates{object: types.NamespacedName{Namespace: subscription.Namespace, Name: virtualizationPackage}}
		}
	}
	return nil
}

// holdWorkloadUpdates adds the step that turns workload updates off, if they are on and a pool is paused.
func (r *runbook) holdWorkloadUpdates() {
	w := r.workloads
	if w == nil || w.held || len(r.paused) == 0 {
		return
	}
	w.held = true
	const instruction = "Turn off the workload updates of OpenShift Virtualization, so that it does not migrate or evict VMs while their nodes are paused."
	switch {
	case w.leftOff:
	case len(w.methods) == 0:
		r.add(instruction+" The plan could not read the HyperConverged, so write down the methods that the first command prints:",
			text.Command("oc", "get", hyperConvergeds, w.object.Name, "-n", w.object.Namespace, "-o", "jsonpath={.spec.workloadUpdateStrategy.workloadUpdateMethods} {.metadata.annotations."+strings.ReplaceAll(cluster.SavedMethodsAnnotation, ".", `\.`)+"}"),
			w.patch("", nil))
	default:
		r.add(instruction+" The command saves the current setting in an annotation:", w.patch(`"`+strings.Join(w.methods, ",")+`"`, nil))
	}
}

// restoreWorkloadUpdates adds the step that turns workload updates on again, unless a pool stays paused after the given pools are unpaused.
func (r *runbook) restoreWorkloadUpdates(unpausing []string) {
	staysPaused := func(pool string) bool { return !slices.Contains(unpausing, pool) }
	w := r.workloads
	if w == nil || !w.held || slices.ContainsFunc(r.pausedPools(), staysPaused) {
		return
	}
	w.held = false
	if w.leftOff {
		r.add("The workload updates of OpenShift Virtualization were already off, and the plan leaves them off. " +
			"If you turned them off only for this update, restore workloadUpdateMethods in the HyperConverged now. The default is LiveMigrate.")
		return
	}
	step := w.restore()
	r.add(step.Text, step.Command)
}

// checkLaunchers adds the step that OpenShift Virtualization requires before a minor update from release.NeedsCurrentLaunchers.
func (r *runbook) checkLaunchers() {
	if from := r.hop.From.Minor(); r.workloads != nil && from == release.NeedsCurrentLaunchers && from != r.hop.To.Minor() {
		r.add("Migrate or restart every VM that still runs in an outdated virt-launcher pod. This command must list no VM:",
			"oc get virtualmachineinstances --all-namespaces --selector=kubevirt.io/outdatedLauncherImage")
	}
}

// workloadBackOut returns the step that restores workload updates if the route is abandoned. It comes before unpausing.
// Pauses is set if a pool is paused at any point of the route. The result is empty if there is nothing to restore.
func workloadBackOut(snapshot *cluster.Snapshot, pauses bool) rules.Fix {
	w := newWorkloadUpdates(snapshot)
	if w == nil || w.leftOff || (!w.held && !pauses) {
		return nil
	}
	step := w.restore()
	step.Text = "If you cannot finish the route, first update OpenShift Virtualization to match the release that you have reached. " + step.Text
	return rules.Fix{step}
}

func (w *workloadUpdates) restore() rules.Step {
	const instruction = "Turn the workload updates of OpenShift Virtualization on again. It will then move running VMs to updated pods"
	if len(w.methods) > 0 {
		return rules.Step{Text: instruction + ":", Command: w.patch("null", w.methods)}
	}
	return rules.Step{
		Text:    instruction + ". The plan does not know the original workloadUpdateMethods, so the command sets the default. Edit the command if your value was different:",
		Command: w.patch("", []string{cluster.DefaultWorkloadUpdateMethod}),
	}
}

// patch returns the command that sets the methods and the annotation in one write. Saved is the annotation as JSON.
// If it is empty, the command keeps the annotation, which may be the only record of the original methods.
// A method has only letters, so it needs no escaping for JSON or the shell.
func (w *workloadUpdates) patch(saved string, methods []string) string {
	var metadata string
	if saved != "" {
		metadata = fmt.Sprintf(`"metadata":{"annotations":{%q:%s}},`, cluster.SavedMethodsAnnotation, saved)
	}
	quoted := make([]string, len(methods))
	for i, method := range methods {
		quoted[i] = `"` + method + `"`
	}
	return text.Command("oc", "patch", hyperConvergeds, w.object.Name, "-n", w.object.Namespace, "--type=merge", "-p") +
		fmt.Sprintf(` '{%s"spec":{"workloadUpdateStrategy":{"workloadUpdateMethods":[%s]}}}'`, metadata, strings.Join(quoted, ","))
}
