package plan

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/release"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/rules"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
)

// Other products also have a resource that is called subscriptions, so the commands name the group.
const subscriptions = "subscriptions.operators.coreos.com"

// operatorTimeout is how long a step waits for one OLM operator to update.
const operatorTimeout = "2h"

// olmState is the state that the steps so far leave the OLM operators in.
type olmState struct {
	operators []*operator
	// catalogs holds only the CatalogSources that a Subscription uses.
	catalogs []*cluster.Catalog
	// limitsHandled has the ClusterServiceVersions, as NAMESPACE/NAME, whose limit already has a step.
	limitsHandled map[string]bool
}

// operator is an installed OLM operator.
type operator struct {
	cluster.Subscription
	product
	// catalog is nil if the CatalogSource was not read.
	catalog *cluster.Catalog
	// platform is the minor version of OpenShift that the operator is for. It is set only if followsPlatform is set.
	platform release.Minor
	// updated is set once a step has updated the operator.
	updated bool
	// isAdvised is set from the step with pauseAdvice until the step with resumeAdvice.
	isAdvised bool
}

func newOLMState(snapshot *cluster.Snapshot, current release.Minor) olmState {
	state := olmState{limitsHandled: map[string]bool{}}
	all := slices.DeleteFunc(slices.Clone(cluster.SubscriptionKind.In(snapshot.Listings)), func(s cluster.Subscription) bool { return looksLikeFlag(s.Name) })
	// OLM resolves a namespace as a whole, so one manual Subscription makes all of them manual.
	manual := map[string]bool{}
	used := map[types.NamespacedName]bool{}
	for _, subscription := range all {
		manual[subscription.Namespace] = manual[subscription.Namespace] || subscription.Manual
		used[subscription.Catalog] = true
	}
	catalogs := map[types.NamespacedName]*cluster.Catalog{}
	for _, catalog := range cluster.CatalogKind.In(snapshot.Listings) {
		if used[catalog.NamespacedName] && !looksLikeFlag(catalog.Name) {
			catalogs[catalog.NamespacedName] = &catalog
			state.catalogs = append(state.catalogs, &catalog)
		}
	}
	for _, subscription := range all {
		subscription.Manual = manual[subscription.Namespace]
		o := newOperator(subscription, current)
		o.catalog = catalogs[subscription.Catalog]
		state.operators = append(state.operators, o)
	}
	slices.SortStableFunc(state.operators, func(a, b *operator) int { return cmp.Compare(productIndex(a.Package), productIndex(b.Package)) })
	return state
}

func newOperator(subscription cluster.Subscription, current release.Minor) *operator {
	o := &operator{Subscription: subscription, product: productOf(subscription.Package)}
	switch {
	case !o.followsPlatform:
	case o.Installed != "":
		o.platform, o.followsPlatform = o.platformOf(o.Installed)
	default: // An Insights archive has no status.
		_, ofChannel := splitChannel(o.Channel)
		o.platform = cmp.Or(ofChannel, current)
	}
	return o
}

// followPlatform adds the steps that bring the catalogs, and the operators that follow the platform, to a minor version.
// It adds nothing for those that are already there.
func (r *runbook) followPlatform(to release.Minor) {
	for _, catalog := range r.olm.catalogs {
		r.moveCatalog(catalog, to)
	}
	for _, o := range r.olm.operators {
		if o.needsLastPatch && o.followsPlatform && o.platform == to && o.Manual && o.PendingPlan != "" {
			r.holdWorkloadUpdates()
			r.approvePending(o)
			r.finishUpdate(o, Step{Text: "Install every patch update of " + o.describe() + " before you continue."}, differsFrom(o.Installed))
		}
		for o.followsPlatform && to.StepsFrom(o.platform) > 0 {
			if o.Package == virtualizationPackage {
				r.holdWorkloadUpdates()
			}
			o.platform = o.platform.Next()
			if o.platform.StepsFrom(to) == 0 { // 4.23 and 5.0 are the same step.
				o.platform = to
			}
			r.updateFollower(o, to)
		}
	}
}

// updateFollower adds the update to the operator's version for o.platform. OLM may skip that version, or continue at
// once, so the wait also accepts the later versions up to the one for newest.
func (r *runbook) updateFollower(o *operator, newest release.Minor) {
	r.approvePending(o)
	instruction := fmt.Sprintf("Update %s to its version for OpenShift %s.", o.describe(), o.platform)
	step := Step{Text: sentences(instruction, o.advice, o.obstacles())}
	if prefix, minor := splitChannel(o.Channel); minor.IsKnown() && minor.Before(o.platform) {
		o.Channel = prefix + o.platform.String()
		step.Text += " Change its channel to " + o.Channel + "."
		step.Commands = []string{mergePatch(subscriptions, o.NamespacedName, `{"spec":{"channel":"`+o.Channel+`"}}`)}
	}
	accepted := append([]release.Minor{o.platform}, o.platform.Between(newest)...)
	r.finishUpdate(o, step, o.isVersionFor(slices.Compact(append(accepted, newest))))
}

// isVersionFor returns a shell command that succeeds if its input names the operator's version for one of the platforms.
func (o *operator) isVersionFor(platforms []release.Minor) string {
	words := []string{"grep", "-qF"}
	for _, platform := range platforms {
		version := o.versionFor(platform)
		if version == "" {
			return "grep -q ."
		}
		words = append(words, "-e", ".v"+version+".", "-e", "."+version+".")
	}
	return strings.Join(words, " ")
}

// channelWithMinor matches a channel for one minor version, such as stable-4.16 or 4.16.
var channelWithMinor = regexp.MustCompile(`^([a-z]+-)?(\d+\.\d+)$`)

// splitChannel returns the prefix of the channels that follow a channel, and the minor version of OpenShift in its name.
// The minor version is zero if the name has none.
func splitChannel(channel string) (prefix string, minor release.Minor) {
	match := channelWithMinor.FindStringSubmatch(channel)
	if match == nil {
		return "", release.Minor{}
	}
	minor, err := release.ParseMinor(match[2])
	if err != nil || !minor.IsKnown() {
		return "", release.Minor{}
	}
	return strings.Replace(match[1], "eus-", "stable-", 1), minor // Not every minor version has an eus channel.
}

// meetLimits adds a step for each operator whose declared limit does not allow the hop, unless an earlier step has replaced it.
func (r *runbook) meetLimits() {
	if r.hop.From.Minor() == r.hop.To.Minor() {
		return
	}
	for _, finding := range r.hop.Verdict.Findings {
		if finding.Reason != rules.MaxVersionExceeded && finding.Reason != rules.MaxVersionInvalid {
			continue
		}
		csv := finding.Objects[0]
		if r.olm.limitsHandled[csv] {
			continue
		}
		r.olm.limitsHandled[csv] = true
		o := r.olm.find(func(o *operator) bool { return o.Namespace+"/"+o.Installed == csv })
		if o == nil {
			r.add(fmt.Sprintf("Update OLM operator %s to a version that supports OpenShift %s, or uninstall it. The plan found no Subscription for it.", text.Short(csv), r.hop.To.Minor()))
			continue
		}
		// The operator that manages another operator would undo a change to its Subscription.
		if manager := r.olm.find(func(m *operator) bool { return slices.Contains(m.manages, o.Package) }); manager != nil {
			o = manager
		}
		if !o.updated {
			r.updatePastLimit(o)
		}
	}
}

func (r *runbook) updatePastLimit(o *operator) {
	r.approvePending(o)
	instruction := fmt.Sprintf("Update %s to a version that supports OpenShift %s, or uninstall it. "+
		"The plan cannot tell which version that is, so see the operator's documentation.", o.describe(), r.hop.To.Minor())
	channel := "If that version is not in " + cmp.Or(text.Short(o.Channel), "the default channel") + ", change spec.channel of the Subscription. The first command lists the channels."
	list := text.Command("oc", "get", "packagemanifests", "-n", o.Catalog.Namespace, "--selector=catalog="+o.Catalog.Name, "--field-selector=metadata.name="+o.Package) +
		` -o jsonpath="{.items[*].status.channels[*].name}"`
	r.finishUpdate(o, Step{Text: sentences(instruction, o.advice, o.obstacles(), channel), Commands: []string{list}}, differsFrom(o.Installed))
}

func differsFrom(csv string) string { return "grep -qvxF -e " + text.Quote(csv) }

// approvePending adds a step for the InstallPlan that is waiting today. Operators in one namespace share that InstallPlan.
func (r *runbook) approvePending(o *operator) {
	name := o.PendingPlan
	if name == "" || !o.Manual || looksLikeFlag(name) {
		return
	}
	for _, other := range r.olm.operators {
		if other.Namespace == o.Namespace && other.PendingPlan == name {
			other.PendingPlan = ""
		}
	}
	r.add(fmt.Sprintf("InstallPlan %s is waiting for approval to update %s. It may also update other operators in that namespace. Review it, and approve it if it is still waiting:", text.Short(name), o.describe()),
		text.Command("oc", "get", "installplan", name, "-n", o.Namespace, "-o", "jsonpath={.spec.clusterServiceVersionNames}"),
		mergePatch("installplan", types.NamespacedName{Namespace: o.Namespace, Name: name}, approval))
}

const approval = `{"spec":{"approved":true}}`

// finishUpdate adds the step that starts an operator's update, any approval that the update needs, and the wait.
// IsNew is a shell command that reads the name of the installed ClusterServiceVersion, and succeeds if the update has happened.
func (r *runbook) finishUpdate(o *operator, step Step, isNew string) {
	o.updated = true
	namespace := text.Quote(o.Namespace)
	get := "oc get " + subscriptions + " " + text.Quote(o.Name) + " -n " + namespace
	loop := `until csv=$(` + get + ` -o jsonpath={.status.installedCSV}) && echo "$csv" | ` + isNew +
		` && oc get csv "$csv" -n ` + namespace + ` -o jsonpath={.status.phase} | grep -x Succeeded; do sleep 10; done`
	wait := "timeout " + operatorTimeout + " sh -c " + text.Quote(loop)
	if !o.Manual {
		r.add(step.Text+" Wait until the update has succeeded:", append(step.Commands, wait)...)
		return
	}
	r.add(step.Text, step.Commands...)
	r.add("Updates in namespace "+text.Short(o.Namespace)+" need manual approval. When a new InstallPlan is listed, review it and approve it. An update can take several InstallPlans, so repeat this step as needed:",
		"oc get installplans -n "+namespace,
		`oc patch installplan "$(`+get+` -o jsonpath={.status.installPlanRef.name})" -n `+namespace+" --type=merge -p "+text.Quote(approval))
	r.add("Wait until the update of "+o.name+" has succeeded:", wait)
}

// adviseOnPause adds what each operator requires when the first pool has been paused, or the last pool unpaused.
func (r *runbook) adviseOnPause() {
	isPaused := len(r.paused) > 0
	for _, o := range r.olm.operators {
		switch {
		case o.pauseAdvice == "" || o.isAdvised == isPaused:
		case isPaused:
			r.add(o.pauseAdvice)
		default:
			r.add(o.resumeAdvice)
		}
		o.isAdvised = isPaused
	}
}

func (s *olmState) find(matches func(*operator) bool) *operator {
	if i := slices.IndexFunc(s.operators, matches); i >= 0 {
		return s.operators[i]
	}
	return nil
}

func (o *operator) describe() string {
	return o.name + " (Subscription " + text.Short(o.String()) + ")"
}

// obstacles says what keeps the operator from updating today. Only the operator's first update says so.
func (o *operator) obstacles() string {
	if o.updated {
		return ""
	}
	var found []string
	if len(o.Failures) > 0 {
		found = append(found, "The Subscription reports "+text.List(o.Failures, len(o.Failures))+", which you must fix first.")
	}
	if o.catalog != nil {
		name := "Its CatalogSource " + text.Short(o.catalog.String())
		if state := o.catalog.State; state != "" && state != catalogReady {
			found = append(found, name+" is in the state "+text.Short(state)+", and provides no updates until it is "+catalogReady+".")
		}
		if _, pinned := pinOf(o.catalog); !pinned && !o.catalog.FollowsCluster && strings.Contains(o.catalog.Image, "@") {
			found = append(found, name+" is pinned to an image digest. Before each update of the operator, change it to an image that has the new version.")
		}
	}
	return sentences(found...)
}

// sentences joins the parts that are not empty.
func sentences(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " ")
}

// looksLikeFlag reports whether oc would take a name for a flag. No real object has such a name, but a file can.
func looksLikeFlag(name string) bool { return strings.HasPrefix(name, "-") }

func mergePatch(resource string, object types.NamespacedName, patch string) string {
	return text.Command("oc", "patch", resource, object.Name, "-n", object.Namespace, "--type=merge", "-p", patch)
}
