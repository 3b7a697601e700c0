package plan

import (
	"fmt"
	"strings"

	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/plan/route"
	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/source"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
)

// updateTimeout is more than the slowest real updates have taken. The wait ends at once if the update is stuck.
const updateTimeout = "72h"

// imagePlaceholder stands for the image of a release that the admin has to choose.
const imagePlaceholder = "IMAGE"

// Step is an instruction, and its commands in order.
type Step struct {
	Text string
	// Explanation is optional. It is for a step that several hops repeat, so that a report can show it only once.
	Explanation string
	Commands    []string
}

// Explained returns the instruction with its explanation.
func (s Step) Explained() string {
	if s.Explanation == "" {
		return s.Text
	}
	instruction, leadsToCommands := strings.CutSuffix(s.Text, ":")
	if leadsToCommands {
		return instruction + ". " + strings.TrimSuffix(s.Explanation, ".") + ":"
	}
	return instruction + " " + s.Explanation
}

// runbook writes the steps of each hop, and follows the state that they leave the cluster in.
type runbook struct {
	*Plan
	cluster *source.Cluster
	query   *route.Query
	// hop is the hop whose steps are being written, and channel is the channel of the cluster at that point.
	hop     *Hop
	channel string
	// paused has the pools that are paused at this point, and resumed has the pools that a step has unpaused.
	paused  map[string]bool
	resumed map[string]bool
	checks  healthChecks
	// settled is set once a step has waited for all pools that are not paused.
	settled bool

	olm olmState
	// workloads is nil without OpenShift Virtualization.
	workloads *workloadUpdates
}

func (p *Plan) newRunbook(c *source.Cluster, query *route.Query) *runbook {
	r := &runbook{
		Plan:    p,
		cluster: c,
		query:   query,
		channel: query.Channel,
		paused:  map[string]bool{},
		resumed: map[string]bool{},
		checks:  healthChecksOf(c.Snapshot),

		olm:       newOLMState(c.Snapshot, query.From.Version.Minor()),
		workloads: newWorkloadUpdates(c.Snapshot),
	}
	for _, pool := range c.Snapshot.Pools {
		if pool.Paused && pool.Size > 0 && !pool.Required {
			r.paused[pool.Name] = true
		}
	}
	return r
}

func (p *Plan) addSteps(c *source.Cluster, query *route.Query) {
	r := p.newRunbook(c, query)
	for i := range p.Hops {
		r.hop = &p.Hops[i]
		r.addHop(i)
	}
	p.BackOut = backOut(c.Snapshot, p.Hops)

	// Without a graph, a hop whose release is not known is only a forecast. Its steps were worked out above only to
	// learn which pools are paused by then, and what will stall them. The only step of such a hop is to plan again.
	for i := range p.Hops {
		r.hop = &p.Hops[i]
		if p.Basis == AvailableUpdates && r.hop.Version.IsZero() {
			r.hop.Steps = nil
			r.planAgain(i == 0)
		}
	}
}

func (r *runbook) addHop(i int) {
	first := i == 0
	r.confirmCluster()
	if first {
		r.confirmMirror()
	}
	r.clearBlocks()
	if first {
		r.followPlatform(r.hop.From.Minor())
		r.catchUp(r.hop.UpdateFirst, r.hop.From)
	}
	if len(r.hop.ByHand) > 0 {
		r.add(fmt.Sprintf("Update the kubelet of %s to the kubelet of OpenShift %s. No MachineConfigPool will do that.", r.hop.ByHand.Describe(""), r.hop.From.Minor()))
	}
	r.meetLimits()
	r.checkLaunchers()
	r.replaceFeatures()
	r.updateClient()
	r.awaitAvailable(first)
	r.updateCredentials()
	r.acknowledge(first)
	r.check()
	r.backUp()
	r.pauseHealthChecks()
	r.pause(r.CatchUpAfter(i))
	r.holdWorkloadUpdates()
	r.adviseOnPause()
	r.update()
	r.afterUpdate(r.CatchUpAfter(i), i == len(r.Hops)-1)
}

// afterUpdate adds the steps that follow the update of the control plane. The given pools catch up with it.
func (r *runbook) afterUpdate(pools []string, lastHop bool) {
	r.followPlatform(r.hop.To.Minor())
	r.hop.Paused = r.pausedPools()
	r.catchUp(pools, r.hop.To)
	r.adviseOnPause()
	r.resumeHealthChecks(lastHop)
}

func (r *runbook) add(instruction string, commands ...string) {
	r.hop.Steps = append(r.hop.Steps, Step{Text: instruction, Commands: commands})
}

func (r *runbook) addExplained(instruction, explanation string, commands ...string) {
	r.hop.Steps = append(r.hop.Steps, Step{Text: instruction, Explanation: explanation, Commands: commands})
}

// confirmMirror comes before any step that pauses a pool or starts an update, so that no release is found missing half-way.
func (r *runbook) confirmMirror() {
	if !r.ByDigest {
		return
	}
	var releases []string
	for _, hop := range r.Hops {
		releases = append(releases, hop.To.String())
	}
	all := strings.Join(releases, ", ")
	if r.Basis == Outline {
		r.add("Choose an exact release of each minor version on the route (" + all + "). Use only updates that Red Hat's update graph recommends. " +
			"Confirm that each release is mirrored, and that its signature is applied to the cluster. In the commands below, replace " + imagePlaceholder + " with the release image, by digest.")
		return
	}
	r.add("Before you continue, confirm that every release of the route is mirrored, and that its signature is applied to the cluster: " + all + ".")
}

func (r *runbook) clearBlocks() {
	if blocks := r.hop.Verdict.Blockers(); len(blocks) > 0 {
		r.add("Fix the problems that block this hop: " + strings.Join(blocks, ", ") + ".")
	}
}

func (r *runbook) planAgain(changesChannel bool) {
	command := []string{"upgrade-guard", "plan", "--to", r.Target().String()}
	for _, risk := range r.AcceptedRisks {
		command = append(command, "--accept-risk="+risk)
	}
	if !changesChannel {
		r.add("Plan again to find the release for this hop:", text.Command(command...))
		return
	}
	r.confirmCluster()
	r.clearBlocks()
	r.add("Change the channel:", text.Command("oc", "adm", "upgrade", "channel", r.hop.Channel))
	r.add("Wait a few minutes for the cluster to retrieve the updates in that channel, and plan again:", text.Command(command...))
}

// awaitAvailable changes the channel if necessary, and waits for the update.
// The cluster lists the updates of the old channel until it has retrieved the new channel.
func (r *runbook) awaitAvailable(firstHop bool) {
	if r.ByDigest || (firstHop && r.query.IsAvailable(r.hop.Hop)) {
		return
	}
	versions := ".status.availableUpdates[*].version"
	if !r.hop.IsRecommended() {
		versions = ".status.conditionalUpdates[*].release.version"
	}
	// Unlike this loop, oc wait gives up at once on a list that is null.
	loop := fmt.Sprintf(`until oc get clusterversion version -o jsonpath="{%s}" | tr " " "\n" | grep -xF %s; do sleep 10; done`, versions, r.hop.To)
	wait := "timeout 10m sh -c '" + loop + "'" // A version has no character that is special to a shell.
	if r.hop.Channel == r.channel {
		r.add("Wait until the update is available:", wait)
		return
	}
	r.channel = r.hop.Channel
	change := []string{"oc", "adm", "upgrade", "channel", r.channel}
	if firstHop && r.query.IsUnlistedChannel(r.channel) {
		change = append(change, "--allow-explicit-channel")
	}
	r.add("Change the channel, and wait until the update is available:", text.Command(change...), wait)
}

// target returns the flags that name the hop's release to oc and to check.
func (r *runbook) target() []string {
	switch {
	case r.Basis == Outline:
		return []string{"--to-image", imagePlaceholder}
	case r.ByDigest:
		return []string{"--to-image", r.hop.Image}
	default:
		return []string{"--to", r.hop.To.String()}
	}
}

func (r *runbook) check() {
	if flags := r.riskFlags(); len(flags) > 0 {
		command := "upgrade-guard check " + text.Command(append(r.target(), flags...)...)
		r.add("Check the update, and evaluate its known risks again. "+text.HowToUnredact(command)+
			"The command fails if the cluster is exposed to a risk that you have not accepted, or if the exposure is unknown:", command)
		return
	}
	r.add("Check the update:", "upgrade-guard check "+text.Command(r.target()...))
}

func (r *runbook) update() {
	request := "oc adm upgrade " + text.Command(r.target()...)
	if r.ByDigest {
		request += " --allow-explicit-upgrade"
	}
	if !r.hop.IsRecommended() {
		request += " --allow-not-recommended"
	}
	r.add("Start the update and wait until it is complete. The update cannot be undone:", request, r.await(updateTimeout))
	r.settled = true
}

// await returns the command that waits until the cluster, and every pool that is not paused, has finished.
func (r *runbook) await(timeout string) string {
	command := awaitCommand(timeout)
	if len(r.paused) > 0 {
		command += " --allow-paused"
	}
	return command
}

func awaitCommand(timeout string) string { return "upgrade-guard status --wait " + timeout }
