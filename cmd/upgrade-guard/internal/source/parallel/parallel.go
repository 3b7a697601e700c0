// Package parallel spreads the parsing of one file over all CPU cores.
package parallel

import (
	"context"
	"runtime"
	"slices"
	"sync/atomic"

	"k8s.io/client-go/util/workqueue"
)

// FlatMap calls convert for each input and concatenates the results in the order of the inputs.
// If any call fails, FlatMap returns the error for the earliest input.
func FlatMap[In, Out any](inputs []In, convert func(In) ([]Out, error)) ([]Out, error) {
	if len(inputs) == 1 {
		return convert(inputs[0])
	}
	results := make([][]Out, len(inputs))
	errs := make([]error, len(inputs))

	// Only the inputs after a failed input are skipped. Cancelling a context could also
	// skip an earlier input, and the reported error would then differ from run to run.
	var failed atomic.Int64
	failed.Store(int64(len(inputs)))
	workqueue.ParallelizeUntil(context.Background(), runtime.GOMAXPROCS(0), len(inputs), func(i int) {
		if int64(i) > failed.Load() {
			return
		}
		results[i], errs[i] = convert(inputs[i])
		if errs[i] != nil {
			failed.Store(int64(i))
		}
	})

	for _, err := range errs {
		if err != nil {
			return nil, err
		}
	}
	return slices.Concat(results...), nil
}
