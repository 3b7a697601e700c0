package release

import (
	_ "crypto/sha256" // The reference parser accepts only digests whose hash is linked in.
	"regexp"

	"github.com/distribution/reference"
)

// Multi is the architecture of a release that suits every node.
const Multi = "multi"

// architectureSuffix matches the end of a tag that is no part of its version. Otherwise 4.18.20-multi would pass for a pre-release.
var architectureSuffix = regexp.MustCompile(`(-multi)?(?:-(x86_64|amd64|aarch64|arm64|ppc64le|s390x))?$`)

// Image is what a release image's reference says about it. Either part may be empty.
type Image struct {
	Tag    string
	Digest string
}

// ParseImage reads an image reference.
func ParseImage(s string) (Image, error) {
	ref, err := reference.Parse(s)
	if err != nil {
		return Image{}, err
	}
	var image Image
	if tagged, ok := ref.(reference.Tagged); ok {
		image.Tag = tagged.Tag()
	}
	if digested, ok := ref.(reference.Digested); ok {
		image.Digest = digested.Digest().String()
	}
	return image, nil
}

// TaggedVersion returns the version in the image's tag, or the zero Version.
func (i Image) TaggedVersion() Version {
	v, _ := Parse(architectureSuffix.ReplaceAllString(i.Tag, ""))
	return v
}

// TaggedArchitecture returns the architecture in the image's tag, as a node would name it, or Multi. It is empty if the tag has none.
func (i Image) TaggedArchitecture() string {
	match := architectureSuffix.FindStringSubmatch(i.Tag)
	switch {
	case match[1] != "":
		return Multi
	case match[2] == "x86_64":
		return "amd64"
	case match[2] == "aarch64":
		return "arm64"
	default:
		return match[2]
	}
}
