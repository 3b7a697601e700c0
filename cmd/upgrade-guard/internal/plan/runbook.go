package plan

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/source"
	"github.com/upgrade-guard/upgrade-guard/webhook/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/kind"
	"github.com/upgrade-guard/upgrade-guard/webhook/release"
	"github.com/upgrade-guard/upgrade-guard/webhook/rules"
	"github.com/upgrade-guard/upgrade-guard/webhook/text"
	"github.com/upgrade-guard/upgrade-guard/webhook/update"
)

// channelOfMinor matches a channel such as stable-4.18, and captures its kind. OKD's span all minors, and do not match.
var channelOfMinor = regexp.MustCompile(`^(stable|fast|candidate|eus)-\d+\.\d+$`)

// removalGates are the admin gates that every cluster meets on leaving a minor. A cluster shows only those of its current one.
var removalGates = map[string]string{
	"4.8":  "ack-4.8-kube-1.22-api-removals-in-4.9",
	"4.11": "ack-4.11-kube-1.25-api-removals-in-4.12",
	"4.12": "ack-4.12-kube-1.26-api-removals-in-4.13",
	"4.13": "ack-4.13-kube-1.27-api-removals-in-4.14",
	"4.15": "ack-4.15-kube-1.29-api-removals-in-4.16",
	"4.18": "ack-4.18-kube-1.32-api-removals-in-4.19",
	"4.19": "ack-4.19-admissionregistration-v1beta1-api-removals-in-4.20",
}

// Step is an instruction, and its commands in order.
type Step struct {
	Text     string
	Commands []string
}

// runbook writes the steps of each hop, and follows the state that they leave the cluster in.
type runbook struct {
	*Plan
	cluster *source.Cluster
	hop     *Hop
	channel string
	// paused has the pools that are paused at this point, resumed those that a step has unpaused, and settled those that one has waited for.
	paused, resumed, settled map[string]bool
}

func (p *Plan) addSteps(c *source.Cluster) {
	r := runbook{
		Plan:    p,
		cluster: c,
		channel: c.Version.Spec.Channel,
		paused:  map[string]bool{},
		resumed: map[string]bool{},
		settled: map[string]bool{},
	}
	for _, pool := range c.Snapshot.Pools {
		r.paused[pool.Name] = pool.Paused
	}
	for i := range p.Hops {
		r.hop = &p.Hops[i]
		r.confirmCluster()
		if blocks := r.hop.Verdict.Blockers(); len(blocks) > 0 {
			r.add("Clear what blocks this hop: " + strings.Join(blocks, ", ") + ".")
		}
		if i == 0 {
			r.catchUp(r.hop.UpdateFirst, r.hop.From)
		}
		if len(r.hop.ByHand) > 0 {
			r.add(fmt.Sprintf("Bring the kubelet of %s up to %s by other means.", r.hop.ByHand.Describe("that no pool moves"), r.hop.From))
		}
		r.changeChannel(i == len(p.Hops)-1)
		r.pause(r.catchUpAfter(i))
		r.acknowledge(i == 0)
		r.update()
		r.catchUp(r.catchUpAfter(i), r.hop.To)
	}
}

func (r *runbook) add(instruction string, commands ...string) {
	r.hop.Steps = append(r.hop.Steps, Step{Text: rules.Plain(instruction), Commands: commands})
}

// confirmCluster matters because the plan may be from a dump or another context, and its commands go to the current one.
func (r *runbook) confirmCluster() {
	if id := r.cluster.ID(); id != "" {
		r.add("See that you are logged in to the cluster with ID "+id+":", "oc get clusterversion version -o custom-columns=ID:.spec.clusterID")
	}
}

func (r *runbook) changeChannel(lastHop bool) {
	match := channelOfMinor.FindStringSubmatch(r.cluster.Version.Spec.Channel)
	if match == nil || r.hop.To == (release.Minor{X: 4, Y: 23}) { // That minor has no channel of its own.
		return
	}
	family := match[1]
	minor := r.hop.To
	switch {
	case family != "eus" || hasExtendedSupport(minor):
	case !lastHop && hasExtendedSupport(minor.Next()): // That channel holds the two minors before it too.
		minor = minor.Next()
	default:
		family = "stable"
	}
	if channel := family + "-" + minor.String(); channel != r.channel {
		r.channel = channel
		r.add("Change the channel. If the cluster's release is not in it yet, take a newer patch first:", "oc adm upgrade channel "+channel)
	}
}

func hasExtendedSupport(minor release.Minor) bool {
	return (minor.X == 4 && minor.Y%2 == 0) || (minor.X == 5 && minor.Y%3 == 2)
}

// pause leaves alone the pools that have to follow right after the hop, since pausing those would save no reboot.
// It pauses none unless all nodes are known.
func (r *runbook) pause(following []string) {
	var pools, commands []string
	for _, pool := range r.hop.MayPause {
		if !r.paused[pool] && !slices.Contains(following, pool) && r.Coverage.Extent == kind.Whole {
			pools = append(pools, pool)
			commands = append(commands, r.setPaused(pool, true))
		}
	}
	if unsettled := slices.DeleteFunc(slices.Clone(pools), func(pool string) bool { return r.settled[pool] }); len(unsettled) > 0 {
		r.add("See that no change is still rolling out to "+text.Named("pool", unsettled)+":", awaitPools(unsettled, "10m"))
	}
	if len(pools) > 0 {
		r.add("Pause "+text.Named("pool", pools)+", to save a round of reboots:", commands...)
	}
}

func (r *runbook) acknowledge(firstHop bool) {
	gates, known := r.cluster.Snapshot.OpenGates(r.hop.From)
	if key := removalGates[r.hop.From.String()]; key != "" && len(gates) == 0 && (!firstHop || !known) {
		gates = []cluster.AdminGate{{Key: key}}
	}
	if len(gates) == 0 {
		return
	}
	var commands []string
	for _, gate := range gates {
		commands = append(commands, gate.Acknowledgement())
	}
	r.add("Read the admin gates, and do what those of "+r.hop.From.String()+" ask:", "oc get configmap admin-gates -n openshift-config-managed -o yaml")
	r.add("Only then, acknowledge:", commands...)
}

// update adds the steps of the update itself. If no release of the minor is on offer yet, they are written
// to fail rather than go on with a release of another minor.
func (r *runbook) update() {
	minor := r.hop.To.String()
	target := text.Quote(r.hop.Verdict.Update.Target.String())
	field := func(path string) string { return "oc get clusterversion version -o jsonpath='{" + path + "}'" }
	onlyThisMinor := " | grep -wF " + minor

	check := "--to " + target
	instruction := "Update:"
	request := "--to " + target
	version := target
	switch {
	case r.hop.Verdict.Update.NamedBy == update.FromStatus:
	case r.isDisconnected():
		r.add("The cluster has no update graph. Mirror a release of " + minor + " with its signature. Below, put its image, by digest, in place of IMAGE, and its version in place of VERSION.")
		check = "--to-image IMAGE"
		request = "--allow-explicit-upgrade --to-image IMAGE"
		version = "VERSION"
	default:
		r.add("See that "+minor+" is on offer, which can take a few minutes. Do not go on until this prints it:", field(".status.availableUpdates[*].version")+onlyThisMinor)
		instruction = "Update to the newest release. If the check named an older one, give that with --to instead:"
		request = "--to-latest"
		version = `"$(` + field(".spec.desiredUpdate.version") + onlyThisMinor + `)"`
	}
	r.add("Check. Go on only when nothing blocks; it also prints how to acknowledge any gate that is still open:", "upgrade-guard check "+check)
	r.add("Take an etcd backup now, with cluster-backup.sh on a control-plane node. The next step cannot be undone.")
	r.add(instruction, "oc adm upgrade "+request)
	// The history shows the last update as Completed until the cluster takes this one up.
	r.add("Wait until the update has begun, and then until it has completed:",
		"oc wait clusterversion version --for=jsonpath='{.status.history[0].version}'="+version+" --timeout=30m",
		"oc wait clusterversion version --for=jsonpath='{.status.history[0].state}'=Completed --timeout=12h")
}

func (r *runbook) isDisconnected() bool {
	failure := r.hop.Verdict.Update.Condition(configv1.RetrievedUpdates, configv1.ConditionFalse)
	return r.channel == "" || (failure != nil && failure.Reason == "RemoteFailed")
}

func (r *runbook) catchUp(pools []string, to release.Minor) {
	var paused, unpause, firstTime []string
	for _, pool := range pools {
		r.settled[pool] = true
		if !r.paused[pool] {
			continue
		}
		paused = append(paused, pool)
		unpause = append(unpause, r.setPaused(pool, false))
		if !r.resumed[pool] {
			r.resumed[pool] = true
			firstTime = append(firstTime, pool)
		}
	}
	if len(firstTime) > 0 {
		r.hop.Stalls = append(r.hop.Stalls, stallsOf(r.cluster, firstTime, to)...)
	}
	if len(paused) > 0 {
		r.add("Unpause "+text.Named("pool", paused)+", whose nodes then reboot:", unpause...)
	}
	if len(pools) > 0 {
		r.add("Wait for "+text.Named("pool", pools)+" to reach "+to.String()+". Meanwhile 'upgrade-guard check' shows anything that holds it up:", awaitPools(pools, "72h"))
	}
}

func awaitPools(pools []string, timeout string) (command string) {
	return "oc wait machineconfigpool " + text.Command(pools...) + " --for=condition=Updated --timeout=" + timeout
}

func (r *runbook) setPaused(pool string, paused bool) (command string) {
	r.paused[pool] = paused
	return text.Command("oc", "patch", "machineconfigpool", pool, "--type=merge", "-p", fmt.Sprintf(`{"spec":{"paused":%t}}`, paused))
}
