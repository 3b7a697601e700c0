package rules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/drain"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
)

// maxAddedReplicas is the largest number of extra replicas that a fix suggests. If more are needed, the PDB itself should change.
const maxAddedReplicas = 2

// fixObstacle lists the choices that a workload's owner has, with the least disruptive first. No choice deletes anything.
func fixObstacle(o drain.Obstacle) Fix {
	if o.VM != nil {
		return fixVM(o)
	}
	pdb := o.PDBs[0]
	editable := slices.DeleteFunc(slices.Clone(o.PDBs), (*drain.PDB).ProtectsData)
	switch {
	case o.Cause == drain.NoOtherNode:
		return fixNoOtherNode(o)
	case o.Product != nil && len(editable) == 0:
		return productAdvice(o)
	case o.Cause == drain.Overlap:
		var names []string
		for _, overlapping := range editable {
			names = append(names, overlapping.Name)
		}
		return Fix{{
			Text:    "Ask the workload's owner to change the selectors so that each pod has only one PDB:",
			Command: onObjects("edit", "poddisruptionbudget", pdb.Namespace, names),
		}}
	case o.Cause == drain.NoStandby && len(o.CertainNodes) > 0:
		patch := onObject("patch", "clusters.postgresql.cnpg.io", pdb.Namespace, pdb.Database)
		return Fix{
			{Text: "Ask the database's owner to add an instance:", Command: patch +
				` --type=json -p '[{"op":"test","path":"/spec/instances","value":1},{"op":"replace","path":"/spec/instances","value":2}]'`},
			{
				Text:    "Or disable the PDB. The database will be unavailable while its node reboots:",
				Command: patch + ` --type=merge -p '{"spec":{"enablePDB":false}}'`,
			},
		}
	case o.Cause == drain.NoStandby:
		return Fix{{Text: "Make sure that every instance is ready, and that a replica runs on another node:", Command: getPods(pdb.Namespace, "cnpg.io/cluster="+pdb.Database)}}
	case o.Cause == drain.AtLimit:
		return Fix{{Text: "Find the pods that are not ready, and repair them:", Command: getPods(pdb.Namespace, pdb.Selector)}}
	case o.Cause == drain.PodsUnread:
		return Fix{{Text: "Check whether the pods are on nodes that will be drained:", Command: getPods(pdb.Namespace, pdb.Selector)}}
	case o.Product != nil:
		return productAdvice(o)
	case pdb.Operator.IsCustom():
		return Fix{{
			Text:    "Check the operator's documentation for how to allow evictions during a drain. The operator may undo a change to the PDB. Inspect its custom resource:",
			Command: describeOperator(pdb),
		}}
	case o.Unready > 0:
		return append(Fix{{
			Text:    "First repair the pods that are not ready, because they count against the allowed disruptions:",
			Command: getPods(pdb.Namespace, pdb.Selector),
		}}, allowDisruptions(pdb, o.Workload)...)
	default:
		return allowDisruptions(pdb, o.Workload)
	}
}

// productAdvice returns the fix for a PDB that belongs to a known product.
func productAdvice(o drain.Obstacle) Fix {
	pdb := o.PDBs[0]
	switch {
	case o.Product.KeepsPDBEdits:
		relax := relaxPDB(pdb, o.Workload)
		relax.Text = o.Product.Advice + " Until then, " + relax.Text
		return Fix{relax}
	case pdb.Operator.IsCustom():
		return Fix{{Text: o.Product.Advice + " Check the status of the custom resource:", Command: describeOperator(pdb)}}
	case pdb.Database != "": // The PDB selects only the primary, but the operator waits for the replicas.
		return Fix{{Text: o.Product.Advice + " Check the pods:", Command: getPods(pdb.Namespace, drain.DatabaseLabel+"="+pdb.Database)}}
	default:
		return Fix{{Text: o.Product.Advice + " Check the pods:", Command: getPods(pdb.Namespace, pdb.Selector)}}
	}
}

func describeOperator(pdb *drain.PDB) string {
	return onObject("describe", strings.ToLower(pdb.Operator.Kind)+"."+pdb.Operator.Group, pdb.Namespace, pdb.Operator.Name)
}

func fixNoOtherNode(o drain.Obstacle) Fix {
	pdb := o.PDBs[0]
	var fix Fix
	if o.Confined&drain.ByConstraints != 0 {
		fix = append(fix, Step{Text: "Add a node that the pods can run on, or ask the workload's owner to change their node selector, affinity or tolerations."})
	}
	if o.Confined&drain.ByVolumes != 0 {
		fix = append(fix, Step{Text: "Add a node that can use the volumes, for example in the same zone. If the volumes are local, ask the workload's owner to move replicas and their data to other nodes."})
	}
	if o.Confined&drain.BySize != 0 {
		fix = append(fix, Step{Text: "Add a node that is large enough for the pods, or ask the workload's owner to lower their requests."})
	}
	last := &fix[len(fix)-1]
	last.Text += " Check the pods:"
	last.Command = getPods(pdb.Namespace, pdb.Selector)
	return fix
}

// allowDisruptions lists the ways to make a PDB allow one eviction.
func allowDisruptions(pdb *drain.PDB, w drain.Workload) Fix {
	relax := relaxPDB(pdb, w)
	scale, canScale := addReplicas(pdb, w)
	if !canScale {
		relax.Text = "Ask the workload's owner to " + relax.Text
		return Fix{relax}
	}
	relax.Text = "Or " + relax.Text
	return Fix{scale, relax}
}

func isScalable(pdb *drain.PDB, w drain.Workload) bool {
	return w.Ownerless == 0 && pdb.SyncFailure == "" && !w.Unscalable
}

// relaxPDB returns the step that patches a PDB. Its text starts with a lowercase verb, and the caller begins the sentence.
func relaxPDB(pdb *drain.PDB, w drain.Workload) Step {
	// Only an integer minAvailable works without a controller that has a replica count.
	// The value must allow the eviction of every pod that will not be replaced.
	spec := `"minAvailable":null,"maxUnavailable":1`
	relax := "allow one eviction at a time"
	if !isScalable(pdb, w) {
		kept := max(w.Pods-max(w.Ownerless, 1), 0)
		spec = fmt.Sprintf(`"maxUnavailable":null,"minAvailable":%d`, kept)
		relax = fmt.Sprintf("set minAvailable to %d. For these pods, a PDB works only with a whole number in minAvailable", kept)
	}
	if w.Ownerless > 0 {
		relax += ". A pod without a controller will not be recreated after its eviction"
	} else if w.Pods == 1 {
		relax += ". The application will be unavailable while its pod restarts"
	}
	patch := onObject("patch", "poddisruptionbudget", pdb.Namespace, pdb.Name) + ` --type=merge -p '{"spec":{` + spec + `}}'`
	return Step{Text: relax + ":", Command: patch}
}

// addReplicas returns the step that scales up the workload, if a few more replicas would make the PDB allow an eviction.
func addReplicas(pdb *drain.PDB, w drain.Workload) (Step, bool) {
	if !isScalable(pdb, w) || len(w.Controllers) != 1 {
		return Step{}, false
	}
	controller := w.Controllers[0]
	for replicas := w.Pods + 1; replicas <= w.Pods+maxAddedReplicas; replicas++ {
		if pdb.AllowsDisruptionAt(replicas) {
			scale := onObject("scale", strings.ToLower(controller.Kind), pdb.Namespace, controller.Name)
			return Step{
				Text: "Ask the workload's owner to add replicas, if the application supports that:",
				// The PDB may select only some of the controller's pods. In that case, --current-replicas prevents a scale-down.
				Command: fmt.Sprintf("%s --current-replicas=%d --replicas=%d", scale, w.Pods, replicas),
			}, true
		}
	}
	return Step{}, false
}

func fixVM(o drain.Obstacle) Fix {
	vm := o.VM
	describe := onObject("describe", "virtualmachineinstance", vm.Namespace, vm.Name)
	if o.Cause == drain.NoOtherNode {
		return Fix{{Text: "Add a node that the VM can run on, or ask the VM's owner to shut it down before the update. Check what the VM requires:", Command: describe}}
	}
	if o.Cause == drain.NotYetReleased {
		return Fix{{Text: o.Product.Advice + " Check the status of the VM:", Command: describe}}
	}
	fix := Fix{{
		Text:    "Ask the VM's owner to make it migratable. The condition LiveMigratable shows the cause:",
		Command: describe,
	}}
	if !vm.Restartable {
		return append(fix, Step{Text: "Or shut down the VM before the update."})
	}
	return append(fix, Step{
		Text:    "Or change the VM's evictionStrategy, so that a drain can shut down the VM. The new setting takes effect only after the owner restarts the VM:",
		Command: onObject("patch", "virtualmachine", vm.Namespace, vm.Name) + ` --type=merge -p '{"spec":{"template":{"spec":{"evictionStrategy":"LiveMigrateIfPossible"}}}}'`,
	})
}

func getPods(namespace, selector string) string {
	command := []string{"oc", "get", "pods", "-n", namespace, "-o", "wide"}
	if selector != "" {
		command = append(command, "-l", selector)
	}
	return text.Command(command...)
}
