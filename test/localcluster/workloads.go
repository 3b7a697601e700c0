package localcluster

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
)

// controllers leaves out the node controllers, which would mark every node NotReady for want of heartbeats.
const controllers = "deployment,replicaset,replicationcontroller,statefulset,daemonset,job,disruption,garbagecollector"

// DrainAttempt is how long the machine-config operator lets one attempt at a drain run.
const DrainAttempt = 90 * time.Second

// ErrNoControllers is what RunWorkloads returns where the API server came alone, as it does from setup-envtest.
var ErrNoControllers = errors.New("kube-controller-manager and kube-scheduler were not found beside kube-apiserver")

// RunWorkloads starts the real kube-controller-manager and kube-scheduler, and a stand-in for the kubelets of all nodes.
// From then until Vacate, workloads get pods, pods get nodes and turn Ready, and budgets get a status. No container runs.
// It does not wait for any of that. If a program ends early, Vacate returns its log.
func (c *Cluster) RunWorkloads(ctx context.Context) error {
	if c.stopWorkloads != nil {
		return nil
	}
	manager, noManager := exec.LookPath(c.tool("kube-controller-manager"))
	scheduler, noScheduler := exec.LookPath(c.tool("kube-scheduler"))
	if noManager != nil || noScheduler != nil {
		return ErrNoControllers
	}
	kubelets, err := newKubelets(c.env.Config)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var running errgroup.Group
	running.Go(func() error { return c.runComponent(ctx, manager, "--controllers="+controllers) })
	running.Go(func() error { return c.runComponent(ctx, scheduler) })
	running.Go(func() error { return kubelets.Start(ctx) })
	c.stopWorkloads = func() error {
		cancel()
		return running.Wait()
	}
	return nil
}

// runComponent runs a program of the control plane, with no port open, until the context ends.
func (c *Cluster) runComponent(ctx context.Context, program string, flags ...string) error {
	flags = append(flags,
		"--kubeconfig="+c.Admin.Kubeconfig,
		"--secure-port=0",
		"--leader-elect=false",
		"--kube-api-qps=200",
		"--kube-api-burst=400",
	)
	command := exec.CommandContext(ctx, program, flags...)
	log, err := command.CombinedOutput()
	if err != nil && ctx.Err() == nil {
		return fmt.Errorf("%s: %w\n%s", program, err, log)
	}
	return nil
}

// DrainCommand returns the command that drains a node as the machine-config operator does, but for the timeout.
func DrainCommand(node string, timeout time.Duration) string {
	return text.Command("oc", "adm", "drain", node, "--force", "--ignore-daemonsets", "--delete-emptydir-data", "--timeout="+timeout.String())
}
