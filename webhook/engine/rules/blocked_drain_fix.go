package rules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/drain"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
)

// maxAddedReplicas is the most replicas that a fix asks for. Past that, the budget is what is wrong.
const maxAddedReplicas = 2

// clearObstacle gives the choices that a workload's owner has, the least drastic first. None deletes anything.
func clearObstacle(o drain.Obstacle) Fix {
	if o.VM != nil {
		return freeMachine(o)
	}
	b := o.PDBs[0]
	haveOneOwner := !slices.ContainsFunc(o.PDBs, func(other *drain.PDB) bool { return other.Operator != b.Operator })
	ownedByProduct := o.Product != nil && haveOneOwner
	switch {
	case o.Cause == drain.NoOtherNode:
		return makeRoom(o)
	case ownedByProduct && o.Product.ProtectsData:
		return askProduct(o)
	case o.Cause == drain.Overlap:
		var names []string
		for _, budget := range o.PDBs {
			names = append(names, budget.Name)
		}
		return Fix{{
			Text:    "have the workload's owner narrow the selectors until each pod has one budget:",
			Command: onObjects("edit", "poddisruptionbudget", b.Namespace, names),
		}}
	case o.Cause == drain.NoStandby && len(o.CertainNodes) > 0:
		patch := onObject("patch", "clusters.postgresql.cnpg.io", b.Namespace, b.Database)
		return Fix{
			{Text: "the database's owner can add an instance:", Command: patch +
				` --type=json -p '[{"op":"test","path":"/spec/instances","value":1},{"op":"replace","path":"/spec/instances","value":2}]'`},
			{
				Text:    "Or accept that the database is down while its node reboots:",
				Command: patch + ` --type=merge -p '{"spec":{"enablePDB":false}}'`,
			},
		}
	case o.Cause == drain.NoStandby:
		return Fix{{Text: "see that a replica is ready on another node:", Command: getPods(b.Namespace, "cnpg.io/cluster="+b.Database)}}
	case o.Cause == drain.AtLimit:
		return Fix{{Text: "get the other pods ready. To see them:", Command: getPods(b.Namespace, b.Selector)}}
	case o.Cause == drain.PodsUnread:
		return Fix{{Text: "see whether its pods are on nodes that will be drained:", Command: getPods(b.Namespace, b.Selector)}}
	case o.Product != nil:
		return askProduct(o)
	case b.Operator.IsCustom():
		return Fix{{
			Text:    "see in its operator's manual whether a drain frees the pods, and if not, how to get slack. The operator may undo an edit. To see its resource:",
			Command: describeOperator(b),
		}}
	case o.Unready > 0:
		fix := giveSlack(b, o.Workload)
		fix[0].Text = "Then " + fix[0].Text
		return append(Fix{{
			Text:    "get its pods ready, since each that is not would use up any slack. To see them:",
			Command: getPods(b.Namespace, b.Selector),
		}}, fix...)
	default:
		return giveSlack(b, o.Workload)
	}
}

// askProduct gives a known product's own advice.
func askProduct(o drain.Obstacle) Fix {
	b := o.PDBs[0]
	switch {
	case o.Product.KeepsPDBEdits:
		relax := relaxBudget(b, o.Workload)
		relax.Text = o.Product.Advice + ". Until then, " + relax.Text
		return Fix{relax}
	case b.Operator.IsCustom():
		return Fix{{Text: o.Product.Advice + ". To see how it stands:", Command: describeOperator(b)}}
	default:
		return Fix{{Text: o.Product.Advice + ". To see the pods:", Command: getPods(b.Namespace, b.Selector)}}
	}
}

func describeOperator(b *drain.PDB) string {
	return onObject("describe", strings.ToLower(b.Operator.Kind)+"."+b.Operator.Group, b.Namespace, b.Operator.Name)
}

func makeRoom(o drain.Obstacle) Fix {
	b := o.PDBs[0]
	return Fix{{
		Text:    "add a node that the pods may run on, or have the workload's owner widen their selector, affinity or tolerations. To see the pods:",
		Command: getPods(b.Namespace, b.Selector),
	}}
}

func giveSlack(b *drain.PDB, w drain.Workload) Fix {
	relax := relaxBudget(b, w)
	scale, canScale := addReplicas(b, w)
	if !canScale {
		relax.Text = "the workload's owner can " + relax.Text
		return Fix{relax}
	}
	relax.Text = "Or " + relax.Text
	return Fix{scale, relax}
}

func isScalable(b *drain.PDB, w drain.Workload) bool {
	return w.Ownerless == 0 && b.SyncFailure == "" && !w.Unscalable
}

func relaxBudget(b *drain.PDB, w drain.Workload) Step {
	// Only a whole minAvailable needs no controller to count by. It must leave room for every pod that is not replaced.
	spec := `"minAvailable":null,"maxUnavailable":1`
	relax := "let one pod go at a time"
	if !isScalable(b, w) {
		kept := max(w.Pods-max(w.Ownerless, 1), 0)
		spec = fmt.Sprintf(`"maxUnavailable":null,"minAvailable":%d`, kept)
		relax = "have the budget keep " + text.Count(kept, "pod")
	}
	if w.Ownerless > 0 {
		relax += ". Nothing replaces an evicted pod that has no controller"
	} else if w.Pods == 1 {
		relax += ", and be down while it moves"
	}
	patch := onObject("patch", "poddisruptionbudget", b.Namespace, b.Name) + ` --type=merge -p '{"spec":{` + spec + `}}'`
	return Step{Text: relax + ":", Command: patch}
}

// addReplicas returns the step that gives the budget slack by a few more replicas, if there is one.
func addReplicas(b *drain.PDB, w drain.Workload) (Step, bool) {
	if !isScalable(b, w) || len(w.Controllers) != 1 {
		return Step{}, false
	}
	controller := w.Controllers[0]
	for replicas := w.Pods + 1; replicas <= w.Pods+maxAddedReplicas; replicas++ {
		if b.AllowsDisruptionAt(replicas) {
			scale := onObject("scale", strings.ToLower(controller.Kind), b.Namespace, controller.Name)
			return Step{
				Text: "the workload's owner can add replicas, if it supports that:",
				// The budget may select only some of the controller's pods. The precondition keeps that from scaling it down.
				Command: fmt.Sprintf("%s --current-replicas=%d --replicas=%d", scale, w.Pods, replicas),
			}, true
		}
	}
	return Step{}, false
}

func freeMachine(o drain.Obstacle) Fix {
	m := o.VM
	describe := onObject("describe", "virtualmachineinstance", m.Namespace, m.Name)
	if o.Cause == drain.NoOtherNode {
		return Fix{{Text: "add a node that suits it, or have its owner shut it down before the update. To see what it asks for:", Command: describe}}
	}
	if o.Cause == drain.NotYetReleased {
		return Fix{{Text: o.Product.Advice + ":", Command: describe}}
	}
	fix := Fix{{
		Text:    "its owner can remove what keeps it from migrating. The condition LiveMigratable tells:",
		Command: describe,
	}}
	if !m.Restartable {
		return append(fix, Step{Text: "Or shut it down before the update."})
	}
	return append(fix, Step{
		Text:    "Or let a drain shut it down. This counts from the machine's next restart:",
		Command: onObject("patch", "virtualmachine", m.Namespace, m.Name) + ` --type=merge -p '{"spec":{"template":{"spec":{"evictionStrategy":"LiveMigrateIfPossible"}}}}'`,
	})
}

func getPods(namespace, selector string) string {
	command := []string{"oc", "get", "pods", "-n", namespace, "-o", "wide"}
	if selector != "" {
		command = append(command, "-l", selector)
	}
	return text.Command(command...)
}
