package update

import (
	"maps"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/release"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
)

// Signatures supplies the ConfigMaps that hold the cluster's release signatures.
type Signatures func() ([]corev1.ConfigMap, error)

// Source is where a target's version was learnt.
type Source string

// The sources of a version, in the order in which they are tried.
const (
	FromRequest   Source = "request"
	FromStatus    Source = "status"
	FromSignature Source = "signature"
	FromTag       Source = "tag"
)

// ResolveFailure is a reason why a target cannot be named.
type ResolveFailure int

// The reasons why a target cannot be named.
const (
	Resolved ResolveFailure = iota
	NotSemVer
	Contradiction
	UnknownImage
	UnknownMajor
)

// ResolveError says why a target cannot be named.
type ResolveError struct {
	Kind ResolveFailure
	// Version is the image's own version in a Contradiction, and the target's in an UnknownMajor.
	Version string
	// Tried says, for an UnknownImage, how each source failed.
	Tried []string
}

// HowNamed explains a version that the request does not state. It is empty for one that it does.
func (u Update) HowNamed() string {
	if u.Request.Image == "" {
		return ""
	}
	prefix := "the image is " + u.Name() + " according to "
	switch u.NamedBy {
	case FromStatus:
		return prefix + "the ClusterVersion's status."
	case FromTag:
		return prefix + "its tag, which the cluster does not verify."
	case FromSignature:
		return prefix + "its release signature in " + cluster.SignatureNamespace + "."
	default:
		return ""
	}
}

// useStatedVersion takes the stated version, which the cluster will check against the image.
// The cluster does not check an image that it has already loaded, so a version that the status gives to it wins.
func (u *Update) useStatedVersion() {
	stated, err := release.Parse(u.Request.Version)
	known := versionsInStatus(u.Request.Image, &u.Stored.Status)
	switch {
	case err != nil:
		u.ResolveError = ResolveError{Kind: NotSemVer}
	case len(known) > 0 && !slices.Contains(known, u.Request.Version):
		u.ResolveError = ResolveError{Kind: Contradiction, Version: known[0]}
	default:
		u.Target = stated
		u.NamedBy = FromRequest
	}
}

func (u *Update) nameImage(signatures Signatures) {
	for _, known := range versionsInStatus(u.Request.Image, &u.Stored.Status) {
		if version, err := release.Parse(known); err == nil {
			u.Target = version
			u.NamedBy = FromStatus
			return
		}
	}
	image, err := release.ParseImage(u.Request.Image)
	if err != nil {
		u.ResolveError = ResolveError{Kind: UnknownImage, Tried: []string{"it is not an image reference (" + err.Error() + ")"}}
		return
	}
	// Beside a digest the tag is only a comment, and may not have been changed with it.
	version, whyUnsigned := signedVersion(image.Digest, signatures)
	if !version.IsZero() {
		u.Target = version
		u.NamedBy = FromSignature
		return
	}
	if version := image.TaggedVersion(); !version.IsZero() {
		u.Target = version
		u.NamedBy = FromTag
		return
	}
	whyUntagged := "its tag is not a version"
	if image.Tag == "" {
		whyUntagged = "it has no tag"
	}
	u.ResolveError = ResolveError{Kind: UnknownImage, Tried: []string{"it is not in the ClusterVersion's status", whyUntagged, whyUnsigned}}
}

// versionsInStatus returns the versions that the status gives to an image.
func versionsInStatus(image string, status *configv1.ClusterVersionStatus) []string {
	var versions []string
	add := func(same bool, version string) {
		if same && version != "" {
			versions = append(versions, version)
		}
	}
	for _, offered := range status.AvailableUpdates {
		add(sameDigest(image, offered.Image), offered.Version)
	}
	for _, conditional := range status.ConditionalUpdates {
		add(sameDigest(image, conditional.Release.Image), conditional.Release.Version)
	}
	add(isLoaded(image, status), status.Desired.Version)
	for _, entry := range status.History {
		add(sameDigest(image, entry.Image), entry.Version)
	}
	return versions
}

// isLoaded reports whether the cluster already runs an image. Only here does a tag identify one:
// the cluster does not pull the same reference again, even if the tag has moved.
func isLoaded(image string, status *configv1.ClusterVersionStatus) bool {
	return (image != "" && image == status.Desired.Image) || sameDigest(image, status.Desired.Image)
}

// sameDigest ignores the repository, since a mirror serves the same digest under another name.
func sameDigest(a, b string) bool {
	_, digestA, _ := strings.Cut(a, "@")
	_, digestB, _ := strings.Cut(b, "@")
	return digestA != "" && digestA == digestB
}

// signedImages returns the images that the signatures give to a digest.
func signedImages(digest string, signatures Signatures) ([]release.Image, error) {
	configMaps, err := signatures()
	keyPrefix := strings.Replace(digest, ":", "-", 1)
	var images []release.Image
	for _, configMap := range configMaps {
		for key, signature := range configMap.BinaryData {
			if strings.HasPrefix(key, keyPrefix) {
				images = append(images, release.SignedImage(signature, digest))
			}
		}
	}
	return images, err
}

// signedVersion returns the version that the signatures give to a digest, or why they give none.
func signedVersion(digest string, signatures Signatures) (release.Version, string) {
	if digest == "" {
		return release.Version{}, "it has no digest to find a release signature by"
	}
	images, err := signedImages(digest, signatures)
	if err != nil {
		return release.Version{}, "the release signatures could not be read (" + err.Error() + ")"
	}
	versions := map[string]release.Version{}
	for _, image := range images {
		if version := image.TaggedVersion(); !version.IsZero() {
			versions[version.String()] = version
		}
	}
	names := slices.Sorted(maps.Keys(versions))
	switch len(names) {
	case 0:
		return release.Version{}, "no release signature in " + cluster.SignatureNamespace + " names it"
	case 1:
		return versions[names[0]], ""
	default:
		return release.Version{}, "its release signatures disagree (" + text.List(names, len(names)) + ")"
	}
}

// architectureOfImage returns the architecture that an image's signatures state, or else its tag.
// A digest that the status knows needs no signature: the cluster is offered only its own architecture.
func architectureOfImage(reference string, status *configv1.ClusterVersionStatus, signatures Signatures) string {
	image, err := release.ParseImage(reference)
	if err != nil || len(versionsInStatus(reference, status)) > 0 {
		return ""
	}
	stated := sets.New[string]()
	if image.Digest != "" {
		signed, _ := signedImages(image.Digest, signatures) // An image whose signatures cannot be read states no more than its tag.
		for _, each := range signed {
			stated.Insert(each.TaggedArchitecture())
		}
	}
	architectures := stated.Delete("").UnsortedList()
	switch len(architectures) {
	case 0:
		return image.TaggedArchitecture()
	case 1:
		return architectures[0]
	default: // The signatures disagree.
		return ""
	}
}
