package drain

import "slices"

// Workload sums up some pods.
type Workload struct {
	// Pods is how many there should be.
	Pods int
	// Unready and Ownerless count only pods that exist.
	Unready   int
	Ownerless int
	// Controllers are the first distinct owners of the pods that have one.
	Controllers []Owner
	// Unscalable is set if some pod's controller has no number of replicas that a budget could count by.
	Unscalable bool
}

// maxControllers is enough to tell one controller from several.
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
