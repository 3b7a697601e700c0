// Command demo shows the guard at work on a local cluster, or with -sandbox leaves that cluster up.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/test/localcluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
)

// noticePeriod is how long the guard has to notice a change.
const noticePeriod = time.Second

func main() {
	sandbox := flag.Bool("sandbox", false, "leave the cluster up until interrupted")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	err := run(ctx, *sandbox)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, sandbox bool) (err error) {
	fmt.Println("Starting etcd, kube-apiserver and upgrade-guard on loopback...")
	c, err := localcluster.Start(ctx, localcluster.Options{})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, c.Stop()) }()
	if err := c.Install(ctx, "enforce"); err != nil {
		return err
	}
	if _, err := c.StartGuard(ctx); err != nil {
		return err
	}
	d := &demo{Cluster: c}
	if !sandbox {
		d.play(ctx)
		return d.err
	}

	d.load(ctx, fixture.Sandbox())
	if d.err != nil {
		return d.err
	}
	fmt.Printf(`
The cluster is on 4.18.20, with workers paused since 4.16 and two nodes in no pool. In another terminal:

  export KUBECONFIG=%s PATH=%s:%s:$PATH
  %s
  %s
  upgrade-guard check

docs/tutorial.md continues from here. Press Ctrl-C to stop the sandbox.
`,
		c.Admin.Kubeconfig, filepath.Dir(c.CLI), filepath.Dir(c.Binary),
		c.AsTyped("oc adm upgrade --to 4.19.7"),
		c.AsTyped("oc get upgradepolicy"),
	)
	<-ctx.Done()
	return nil
}

var (
	availableUpdates = fixture.Offer("4.18.22", "4.19.7", "4.20.2")
	unpooledNodes    = fixture.Nodes("infra", 2, fixture.Roles("infra"))
	pausedPool       = fixture.Pool("worker", fixture.Paused, fixture.WithNewConfig)
	oldWorkers       = fixture.Nodes("worker", 6, fixture.Kubelet("v1.29.7"))
)

// demo plays the scenes. It keeps the first error, such as a command that does not end as its scene expects,
// and every later step then does nothing.
type demo struct {
	*localcluster.Cluster
	err error
}

func (d *demo) play(ctx context.Context) {
	d.say("1. The workers were paused at 4.16 and never unpaused.")
	d.load(ctx, fixture.New("4.18.20", availableUpdates, pausedPool, oldWorkers))
	d.refused(ctx, "oc adm upgrade --to 4.19.7")

	d.say("2. A healthy cluster is asked to skip 4.19. Force makes no difference.")
	d.load(ctx, fixture.New("4.18.20", availableUpdates))
	d.refused(ctx, "oc adm upgrade --to 4.20.2 --force")

	d.say("3. Two infra nodes have lost their worker role, and no pool selects them.")
	d.load(ctx, fixture.New("4.18.20", availableUpdates, unpooledNodes))
	fix, _ := d.refused(ctx, "oc adm upgrade --to 4.19.7")

	d.say("4. Paste the printed fix, and request the update again.")
	d.admitted(ctx, fix)
	time.Sleep(noticePeriod)
	d.admitted(ctx, "oc adm upgrade --to 4.19.7")

	d.say("5. Or accept the risk, for this target only. The guard records the override.")
	d.load(ctx, fixture.New("4.18.20", availableUpdates, unpooledNodes, fixture.Policy(v1alpha1.UpgradePolicySpec{})))
	_, override := d.refused(ctx, "oc adm upgrade --to 4.19.7")
	d.admitted(ctx, strings.Replace(override, "'...'", "'the infra nodes will be removed on Friday'", 1))
	d.admitted(ctx, "oc adm upgrade --to 4.19.7")
	time.Sleep(noticePeriod)
	d.admitted(ctx, "oc get events --field-selector reason=UpdateOverridden -o custom-columns=REASON:.reason,MESSAGE:.message")

	d.say("6. In audit mode the same three problems only cause warnings.")
	d.load(ctx, fixture.Sandbox())
	d.admitted(ctx, `oc patch upgradepolicy cluster --type=merge -p '{"spec":{"mode":"Audit"}}'`)
	time.Sleep(noticePeriod)
	d.admitted(ctx, "oc adm upgrade --to 4.20.2")
	d.admitted(ctx, "oc get upgradepolicy")

	d.say("7. A single replica has a PodDisruptionBudget that allows no evictions. The update would stop at its node.")
	d.rehearse(ctx)
}

func (d *demo) say(heading string) {
	if d.err == nil {
		fmt.Printf("\n\n# %s\n", heading)
	}
}

func (d *demo) load(ctx context.Context, objects *fixture.Cluster) {
	if d.err == nil {
		d.err = d.Load(ctx, objects)
		time.Sleep(noticePeriod)
	}
}

// admitted shows a command that must succeed.
func (d *demo) admitted(ctx context.Context, line string) {
	result := d.show(ctx, line)
	if d.err == nil {
		d.err = result.Err()
	}
}

// refused shows a command that the guard must refuse.
// It returns the first and last commands that the denial prints: the fix and the override.
func (d *demo) refused(ctx context.Context, line string) (fix, override string) {
	commands := localcluster.PrintedCommands(d.show(ctx, line).Stderr)
	if len(commands) == 0 {
		d.err = errors.Join(d.err, errors.New("the guard did not refuse: "+line))
		return "", ""
	}
	return commands[0], commands[len(commands)-1]
}

func (d *demo) show(ctx context.Context, line string) localcluster.Result {
	if d.err != nil {
		return localcluster.Result{}
	}
	result := d.Admin.Run(ctx, line)
	fmt.Printf("\n$ %s\n%s", d.AsTyped(line), result.Output())
	return result
}
