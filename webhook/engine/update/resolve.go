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

// Source says where the version of a target came from.
type Source string

// These are the sources of a version, in the order in which they are tried.
const (
	FromRequest   Source = "request"
	FromStatus    Source = "status"
	FromSignature Source = "signature"
	FromTag       Source = "tag"
)

// ResolveFailure is a reason why the version of a target cannot be determined.
type ResolveFailure int

// These are the reasons why the version of a target cannot be determined.
const (
	Resolved ResolveFailure = iota
	NotSemVer
	Contradiction
	UnknownImage
	UnknownMajor
)

// ResolveError says why the version of a target cannot be determined.
type ResolveError struct {
	Kind ResolveFailure
	// Version is the version of the image for Contradiction, and the version of the target for UnknownMajor.
	Version string
	// Tried says why each source gave no version. It is set for UnknownImage.
	Tried []string
}

// useStatedVersion takes the stated version, which the cluster will check against the image.
// The cluster does not check an image that it has already loaded, so for that image the version in the status is used.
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
		u.ResolveError = ResolveError{Kind: UnknownImage, Tried: []string{"the value is not an image reference (" + err.Error() + ")"}}
		return
	}
	// The signature comes before the tag. A tag next to a digest is only a comment, and may be out of date.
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
	whyUntagged := "the tag of the image is not a version"
	if image.Tag == "" {
		whyUntagged = "the image has no tag"
	}
	u.ResolveError = ResolveError{Kind: UnknownImage, Tried: []string{"the image is not in the status of the ClusterVersion", whyUntagged, whyUnsigned}}
}

// versionsInStatus returns the versions that the status gives to an image.
func versionsInStatus(image string, status *configv1.ClusterVersionStatus) []string {
	var versions []string
	add := func(same bool, version string) {
		if same && version != "" {
			versions = append(versions, version)
		}
	}
	for _, available := range status.AvailableUpdates {
		add(sameDigest(image, available.Image), available.Version)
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
		return release.Version{}, "the image has no digest, which is needed to find a release signature"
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
		return release.Version{}, "no release signature in " + cluster.SignatureNamespace + " matches the image"
	case 1:
		return versions[names[0]], ""
	default:
		return release.Version{}, "the release signatures of the image give different versions (" + text.List(names, len(names)) + ")"
	}
}

// architectureOfImage returns the architecture that an image's signatures state, or else its tag.
// A digest that the status knows needs no signature: the available updates of a cluster all have its own architecture.
func architectureOfImage(reference string, status *configv1.ClusterVersionStatus, signatures Signatures) string {
	image, err := release.ParseImage(reference)
	if err != nil || len(versionsInStatus(reference, status)) > 0 {
		return ""
	}
	stated := sets.New[string]()
	if image.Digest != "" {
		signed, _ := signedImages(image.Digest, signatures) // If the signatures cannot be read, the tag is used.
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
