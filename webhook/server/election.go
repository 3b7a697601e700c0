package server

import (
	"context"
	"os"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"
	coordinationv1 "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
)

// election selects the replica that writes the assessment to the policy's status. The manager's leader election is not
// used, because it exits the process when the lease is lost, which would also stop the webhook.
type election struct {
	elector *leaderelection.LeaderElector
	// term is the context of the most recent term as leader. It is canceled when the lease is lost.
	term atomic.Pointer[context.Context]
}

func newElection(config *rest.Config, namespace string) (*election, error) {
	config = rest.CopyConfig(config)
	config.Timeout = callTimeout
	leases, err := coordinationv1.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	host, err := os.Hostname()
	if err != nil {
		return nil, err
	}
	e := &election{}
	e.elector, err = leaderelection.NewLeaderElector(leaderelection.LeaderElectionConfig{
		Lock: &resourcelock.LeaseLock{
			LeaseMeta:  metav1.ObjectMeta{Namespace: namespace, Name: leaseName},
			Client:     leases,
			LockConfig: resourcelock.ResourceLockConfig{Identity: host + "_" + string(uuid.NewUUID())},
		},
		LeaseDuration:   15 * time.Second,
		RenewDeadline:   10 * time.Second,
		RetryPeriod:     2 * time.Second,
		ReleaseOnCancel: true,
		Callbacks: leaderelection.LeaderCallbacks{
			OnStartedLeading: func(term context.Context) { e.term.Store(&term) },
			OnStoppedLeading: func() {},
		},
	})
	return e, err
}

// Start takes part in the election until ctx is done. After losing the lease, it tries to acquire the lease again.
func (e *election) Start(ctx context.Context) error {
	for ctx.Err() == nil {
		e.elector.Run(ctx)
	}
	return nil
}

func (e *election) leading() bool {
	term := e.term.Load()
	return term != nil && (*term).Err() == nil
}
