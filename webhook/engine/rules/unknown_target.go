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

// UnknownTarget is the rule unknown-target. It finds a request whose version cannot be determined.
// Most other rules cannot run without the version, and a wrong digest can cause a downgrade.
// The rule therefore blocks every such request, and the policy cannot disable it.
//
// Fields read:
//   - ClusterVersion: spec.desiredUpdate, and the versions and images in status
//   - The ConfigMaps that hold release signatures: binaryData
var UnknownTarget = Rule{
	Name:          "unknown-target",
	JudgesRequest: true,
	phases:        update.Requested,
	targets:       allTargets,
	find:          findUnknownTarget,
}

// These are the reasons of unknown-target.
const (
	VersionInvalid       Reason = "VersionInvalid"
	VersionImageMismatch Reason = "VersionImageMismatch"
	ImageVersionUnknown  Reason = "ImageVersionUnknown"
	MajorVersionUnknown  Reason = "MajorVersionUnknown"
)

func findUnknownTarget(in Input) []Finding {
	finding := Finding{Certain: true}
	switch in.ResolveError.Kind {
	case update.Resolved:
		return nil
	case update.NotSemVer:
		finding.Reason = VersionInvalid
		finding.Message, finding.Fix = describeInvalidVersion(in)
	case update.Contradiction:
		finding.Reason = VersionImageMismatch
		finding.Message, finding.Fix = describeImageMismatch(in)
	case update.UnknownImage:
		finding.Reason = ImageVersionUnknown
		finding.Message, finding.Fix = describeUnknownImage(in)
	case update.UnknownMajor:
		finding.Reason = MajorVersionUnknown
		finding.Message, finding.Fix = describeUnknownMajor(in)
	}
	return []Finding{finding}
}

func describeInvalidVersion(in Input) (string, Fix) {
	message := fmt.Sprintf("Version %q is not a valid semantic version. The cluster would ignore the request.", text.Clip(in.Request.Version, maxValueBytes))
	return message, Fix{{
		Text:    "Set spec.desiredUpdate.version to a full version in the form X.Y.Z, with no leading v. To see the available updates, run:",
		Command: "oc adm upgrade",
	}}
}

func describeImageMismatch(in Input) (string, Fix) {
	version := in.Request.Version
	message := fmt.Sprintf("The request has version %s, but its image is release %s. The update to %[1]s would not start.", version, in.ResolveError.Version)
	if in.StoredRequest().Image == in.Request.Image {
		message += " An earlier update left the image in spec.desiredUpdate."
	}
	if stated, err := release.Parse(version); err == nil && stated.Before(in.Current) {
		return message + fmt.Sprintf(" A change from %s to %s would also be a downgrade.", in.Current, stated), downgradeFix(in)
	}
	change, run, image := `Set image to "", so that the cluster looks up the image of the version.`, "run:", ""
	if !in.IsRecommended() {
		change = fmt.Sprintf("Set image to the release image of %s. The cluster looks up the image only for a recommended update.", version)
		run, image = "replace IMAGE in this command:", "IMAGE"
	}
	return message, Fix{{Text: change + forceNote(in) + " If the ClusterVersion comes from Git, change the manifest. Otherwise, " + run, Command: patchUpdate(in, version, image)}}
}

func describeUnknownImage(in Input) (string, Fix) {
	sentences := []string{"The guard cannot determine the version of the requested image."}
	for _, cause := range in.ResolveError.Tried {
		sentences = append(sentences, text.Sentence(cause))
	}
	message := strings.Join(sentences, " ")
	if _, err := release.ParseImage(in.Request.Image); err != nil {
		return message, Fix{{Text: "Set spec.desiredUpdate.image to a reference such as REGISTRY/REPOSITORY@sha256:DIGEST."}}
	}
	return message, Fix{
		{Text: "Read the version from the image:", Command: text.Command("oc", "adm", "release", "info", in.Request.Image)},
		{
			Text: "Then add the version to the request. The cluster verifies that the version matches the image." + forceNote(in) +
				" If the ClusterVersion comes from Git, change the manifest. Otherwise, replace VERSION in this command:",
			Command: patchUpdate(in, "VERSION", in.Request.Image),
		},
	}
}

func describeUnknownMajor(in Input) (string, Fix) {
	return fmt.Sprintf("Version %s belongs to a major version that this release of upgrade-guard does not support.", in.ResolveError.Version),
		Fix{{Text: "Check the version. If it is correct, update upgrade-guard first."}}
}

// forceNote returns a further sentence if the repeated request would inherit force, or keeps it.
func forceNote(in Input) string {
	switch {
	case in.StoredRequest().Force:
		return " Also set force: false, because an earlier request left force: true in spec.desiredUpdate."
	case in.Request.Force && !in.ForbidForce:
		return " The command below keeps force: true from your request."
	default:
		return ""
	}
}

// patchUpdate returns the command that repeats the request with another version and image.
// A merge patch keeps the fields that it omits, so the patch also sets every field that differs from the stored request.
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
		// Force is turned off if it may have been inherited from the stored request, or if the policy forbids it.
		request.Force = new(!stored.Force && !in.ForbidForce)
	}
	if in.Request.Architecture != stored.Architecture {
		request.Architecture = &in.Request.Architecture
	}
	fields, _ := json.Marshal(request) // Strings and a bool always encode.
	return "oc patch clusterversion version --type=merge -p " + text.Quote(`{"spec":{"desiredUpdate":`+string(fields)+`}}`)
}
