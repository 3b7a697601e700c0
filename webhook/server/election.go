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

const (
	// leaseDuration is how long after the last renewal another replica may take the lease.
	leaseDuration = 15 * time.Second
	// renewDeadline is how long after the last renewal the leader may start a write. The write then ends before the lease does.
	renewDeadline = leaseDuration - callTimeout
)

// election selects the replica that writes the assessment to the policy's status. The manager's leader election is not
// used, because it exits the process when the lease is lost, which would also stop the webhook.
type election struct {
	elector *leaderelection.LeaderElector
	lock    *timedLock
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
	e := &election{lock: &timedLock{Interface: &resourcelock.LeaseLock{
		LeaseMeta:  metav1.ObjectMeta{Namespace: namespace, Name: leaseName},
		Client:     leases,
		LockConfig: resourcelock.ResourceLockConfig{Identity: host + "_" + string(uuid.NewUUID())},
	}}}
	e.elector, err = leaderelection.NewLeaderElector(leaderelection.LeaderElectionConfig{
		Lock:            e.lock,
		LeaseDuration:   leaseDuration,
		RenewDeadline:   renewDeadline,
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

// leading reports whether this replica may start a write. The elector alone cannot tell: after the process was frozen,
// the elector tries to renew the lease for another renewDeadline before it ends the term.
func (e *election) leading() bool {
	term := e.term.Load()
	renewed := e.lock.renewed.Load()
	return term != nil && (*term).Err() == nil && renewed != nil && time.Since(*renewed) < renewDeadline
}

// timedLock records when this replica last acquired or renewed the lease.
type timedLock struct {
	resourcelock.Interface
	renewed atomic.Pointer[time.Time]
}

func (l *timedLock) Create(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return l.timed(ctx, record, l.Interface.Create)
}

func (l *timedLock) Update(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return l.timed(ctx, record, l.Interface.Update)
}

func (l *timedLock) timed(ctx context.Context, record resourcelock.LeaderElectionRecord, write func(context.Context, resourcelock.LeaderElectionRecord) error) error {
	started := time.Now() // The process may be frozen between the write and its response.
	err := write(ctx, record)
	if err == nil && record.HolderIdentity == l.Identity() {
		l.renewed.Store(&started)
	}
	return err
}
