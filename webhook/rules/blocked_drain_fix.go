package rules

import (
	"fmt"
	"strings"

	"github.com/upgrade-guard/upgrade-guard/webhook/drain"
	"github.com/upgrade-guard/upgrade-guard/webhook/text"
)

// maxAddedReplicas is the most replicas that a fix asks for. Past that, the budget is what is wrong.
const maxAddedReplicas = 2

// clearObstacle gives the choices that a workload's owner has, the least drastic first. None deletes anything.
func clearObstacle(o drain.Obstacle) Fix {
	if o.Cause == drain.CannotMigrate {
		return freeMachine(o.Machine)
	}
	b := o.Budgets[0]
	switch {
	case o.Cause == drain.Overlap:
		var names []string
		for _, budget := range o.Budgets {
			names = append(names, budget.Name)
		}
		return Fix{{
			Text:    "have the workload's owner narrow the selectors until each pod has one budget:",
			Command: onObjects("edit", "poddisruptionbudget", b.Namespace, names),
		}}
	case o.Cause == drain.NoStandby && len(o.Certain) > 0:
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
	case b.Operator.IsCustom():
		return Fix{{
			Text:    "the budget's operator would undo an edit. Unless it frees the pods in a drain, add replicas or relax the budget in its own resource:",
			Command: onObject("edit", strings.ToLower(b.Operator.Kind)+"."+b.Operator.Group, b.Namespace, b.Operator.Name),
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

func giveSlack(b *drain.Budget, w drain.Workload) Fix {
	scalable := w.Ownerless == 0 && b.SyncFailure == "" && !w.Unscalable
	// Only a whole minAvailable needs no controller to count by. It must leave room for every pod that is not replaced.
	spec := `"minAvailable":null,"maxUnavailable":1`
	relax := "let one pod go at a time"
	if !scalable {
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

	for replicas := w.Pods + 1; scalable && len(w.Controllers) == 1 && replicas <= w.Pods+maxAddedReplicas; replicas++ {
		if controller := w.Controllers[0]; b.HasSlackAt(replicas) {
			// The budget may select only some of the controller's pods. The precondition keeps that from scaling it down.
			scale := fmt.Sprintf("%s --current-replicas=%d --replicas=%d", onObject("scale", strings.ToLower(controller.Kind), b.Namespace, controller.Name), w.Pods, replicas)
			return Fix{{
				Text:    "the workload's owner can add replicas, if it supports that:",
				Command: scale,
			}, {Text: "Or " + relax + ":", Command: patch}}
		}
	}
	return Fix{{Text: "the workload's owner can " + relax + ":", Command: patch}}
}

func freeMachine(m *drain.Machine) Fix {
	fix := Fix{{
		Text:    "its owner can remove what keeps it from migrating. The condition LiveMigratable tells:",
		Command: onObject("describe", "virtualmachineinstance", m.Namespace, m.Name),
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
