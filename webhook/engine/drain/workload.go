package drain

import (
	"cmp"
	"slices"
)

// Workload summarizes a set of pods.
type Workload struct {
	// Pods is the number of pods that should exist.
	Pods int
	// Unready and Ownerless count only pods that exist.
	Unready   int
	Ownerless int
	// Controllers lists the distinct controllers of the pods, up to maxControllers.
	Controllers []Owner
	// Unscalable is true if some pod's controller has no replica count that the disruption controller can read.
	Unscalable bool
	// Unschedulable is the scheduler's reason why no node can run one of the pods. It is empty if there is no such pod.
	Unschedulable string
}

// maxControllers is 2 because callers need to know only whether there is one controller or more than one.
const maxControllers = 2

func workloadOf(pods []*Pod, capacity int) Workload {
	w := Workload{Pods: capacity}
	for _, pod := range pods {
		if !pod.isLive() {
			continue
		}
		if !pod.ready {
			w.Unready++
		}
		w.Unschedulable = cmp.Or(w.Unschedulable, pod.template.Value().unschedulable)
		controller := pod.controller()
		if controller == (Owner{}) {
			w.Ownerless++
			continue
		}
		if !controller.hasScale() {
			w.Unscalable = true
		}
		if len(w.Controllers) < maxControllers && !slices.Contains(w.Controllers, controller) {
			w.Controllers = append(w.Controllers, controller)
		}
	}
	return w
}
