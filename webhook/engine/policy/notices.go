package policy

import (
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/rules"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/update"
)

// HostedNotice is the only thing that the guard says about an update of a cluster with a hosted control plane.
const HostedNotice = "upgrade-guard does not apply to this cluster. It has a hosted control plane, which is updated from its management cluster."

const withdrawRequest = "oc adm upgrade --clear"

var versionSources = map[update.Source]string{
	update.FromStatus:    "the status of the ClusterVersion",
	update.FromTag:       "its tag. The cluster does not verify tags",
	update.FromSignature: "its release signature in namespace " + cluster.SignatureNamespace,
}

// Notices returns the remarks about the update that belong to no rule. They are safe to show.
func (v *Verdict) Notices() []rules.Step {
	if v.Hosted {
		return []rules.Step{{Text: HostedNotice}}
	}
	var notices []rules.Step
	add := func(prose, command string) {
		notices = append(notices, rules.Step{Text: rules.Plain(prose), Command: command})
	}
	u := v.Update
	if source := versionSources[u.NamedBy]; source != "" && u.Request.Image != "" {
		add("The image is version "+u.Name()+", according to "+source+".", "")
	}
	if u.NoneAllowed {
		add("The policy allows none of the available updates to "+u.Name()+", so the check used that minor version instead of an exact release.", "")
	}
	switch {
	case !v.neverStarts():
	case u.ChangesVersionAndArchitecture():
		add("The cluster will not start the update to "+u.Name()+". With architecture Multi, the cluster looks up its current version, "+
			u.Current.String()+". Migrate to the multi-architecture payload first, and request the update afterwards:", "oc adm upgrade --to-multi-arch")
	default:
		add("The cluster will not start the update. Its Cluster Version Operator refuses an update from "+u.Current.Minor().String()+
			" to "+u.Target.Minor().String()+". To withdraw the request:", withdrawRequest)
	}
	if v.WaitsForUpgradeable() {
		add(describeWait(u)+" After you request the update, it can start unattended when the condition clears. To withdraw a request:", withdrawRequest)
	}
	return notices
}

func describeWait(u update.Update) string {
	const wait = "the cluster will not start the update while it reports Upgradeable=False"
	switch {
	case u.Target.IsZero():
		return "If this is a minor update, " + wait + "."
	case !u.IsPatch():
		return text.Sentence(wait)
	case u.OverridesHoldPatch():
		unmanaged := u.Unmanaged()
		return text.Sentence(wait) + " That condition normally stops only minor updates. Here it also stops patch updates, because spec.overrides of the ClusterVersion marks " +
			text.Short(text.List(unmanaged, len(unmanaged))) + " as unmanaged."
	default:
		return text.Sentence(wait) + " The cluster treats this patch update as a minor update, because its last completed release is " + u.LastCompleted().String() + "."
	}
}
