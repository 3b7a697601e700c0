package rules

import (
	"encoding/json"
	"fmt"
	"strings"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/release"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/update"
)

// UnknownTarget finds a request whose version cannot be named. No other rule can run then,
// and a mistaken digest is how downgrades begin, so it blocks and cannot be disabled.
var UnknownTarget = Rule{
	Name:          "unknown-target",
	JudgesRequest: true,
	phases:        update.Requested,
	targets:       allTargets,
	find:          findUnknownTarget,
}

func findUnknownTarget(in Input) []Finding {
	finding := Finding{Certain: true}
	doubt := in.ResolveError
	switch doubt.Kind {
	case update.Resolved:
		return nil
	case update.NotSemVer:
		finding.Message = fmt.Sprintf("version %q is not strict SemVer, so the cluster would ignore the request.",
			text.Clip(in.Request.Version, maxValueBytes))
		finding.Fix = Fix{{
			Text:    "set spec.desiredUpdate.version to a full version, X.Y.Z with no leading v. To see those on offer:",
			Command: "oc adm upgrade",
		}}
	case update.Contradiction:
		finding.Message, finding.Fix = contradiction(in)
	case update.UnknownImage:
		finding.Message = "nothing names the image's version: " + strings.Join(doubt.Tried, "; ") + "."
		finding.Fix = Fix{{Text: "set spec.desiredUpdate.image to a reference such as REGISTRY/REPOSITORY@sha256:DIGEST."}}
		if _, err := release.ParseImage(in.Request.Image); err == nil {
			finding.Fix = Fix{
				{Text: "read the version from the image:", Command: text.Command("oc", "adm", "release", "info", in.Request.Image)},
				{Text: "then state it in place of VERSION" + dropsForce(in) + ", here or in the manifest. The cluster verifies that the two match:",
					Command: patchUpdate(in, "VERSION", in.Request.Image)},
			}
		}
	case update.UnknownMajor:
		finding.Message = fmt.Sprintf("%s belongs to a major version whose limits this release of upgrade-guard does not know.", doubt.Version)
		finding.Fix = Fix{{Text: "check the version. If it is right, update upgrade-guard first."}}
	}
	return []Finding{finding}
}

func contradiction(in Input) (string, Fix) {
	version := in.Request.Version
	message := fmt.Sprintf("the request states version %s, but the cluster knows its image as %s, so no update to %[1]s would start.", version, in.ResolveError.Version)
	if in.StoredRequest().Image == in.Request.Image {
		message += " An earlier update left the image in spec.desiredUpdate."
	}
	if stated, err := release.Parse(version); err == nil && stated.Before(in.Current) {
		return message + fmt.Sprintf(" Going back from %s to %s would also be a downgrade.", in.Current, stated), Fix{askForCurrent(in)}
	}
	fix := Fix{{
		Text:    `set image: "" beside the version` + dropsForce(in) + `, in the manifest if there is one, or else with:`,
		Command: patchUpdate(in, version, ""),
	}}
	if !in.IsRecommended() {
		fix = append(fix, Step{Text: fmt.Sprintf(`The cluster finds an image only for its recommended updates, and %s is not one now: put that release's image in place of "".`, version)})
	}
	return message, fix
}

func dropsForce(in Input) string {
	if !in.StoredRequest().Force {
		return ""
	}
	return ", and force: false so as not to inherit an earlier request's force"
}

// patchUpdate returns the command that repeats the request with another version and image.
// A merge patch inherits what it leaves out, so it also states whatever differs from the stored request.
func patchUpdate(in Input, version, image string) string {
	stored := in.StoredRequest()
	request := struct {
		Version      string                               `json:"version"`
		Image        string                               `json:"image"`
		Force        *bool                                `json:"force,omitempty"`
		Architecture *configv1.ClusterVersionArchitecture `json:"architecture,omitempty"`
		Mode         configv1.UpdateMode                  `json:"mode,omitempty"`
	}{Version: version, Image: image, Mode: in.Request.Mode}
	if in.Request.Force || stored.Force {
		// A force that may have been inherited from the stored request is turned off, and so is one that the policy forbids.
		request.Force = new(!stored.Force && !in.ForbidForce)
	}
	if in.Request.Architecture != stored.Architecture {
		request.Architecture = &in.Request.Architecture
	}
	fields, _ := json.Marshal(request) // Strings and a bool always encode.
	return "oc patch clusterversion version --type=merge -p " + text.Quote(`{"spec":{"desiredUpdate":`+string(fields)+`}}`)
}
