package documents

import (
	"context"
	"runtime"
	"slices"
	"sync/atomic"

	"k8s.io/client-go/util/workqueue"
)

// inParallel decodes parts on all cores. It returns their results in order, or the error of the first that fails.
func inParallel[R any](parts int, decode func(i int) ([]R, error)) ([]R, error) {
	if parts == 1 {
		return decode(0)
	}
	results := make([][]R, parts)
	errs := make([]error, parts)

	// Only the parts after a failed one are left out. Cancelling a context could also
	// drop an earlier part, and the error would then differ from run to run.
	var failedPart atomic.Int64
	failedPart.Store(int64(parts))
	workqueue.ParallelizeUntil(context.Background(), runtime.GOMAXPROCS(0), parts, func(i int) {
		if int64(i) > failedPart.Load() {
			return
		}
		results[i], errs[i] = decode(i)
		if errs[i] != nil {
			failedPart.Store(int64(i))
		}
	})

	for _, err := range errs {
		if err != nil {
			return nil, err
		}
	}
	return slices.Concat(results...), nil
}
