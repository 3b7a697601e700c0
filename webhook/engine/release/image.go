package release

import (
	_ "crypto/sha256" // The reference parser accepts a digest only if its hash function is linked in.
	"regexp"

	"github.com/distribution/reference"
)

// Multi is the architecture of a multi-architecture release, which can run on any node.
const Multi = "multi"

// architectureSuffix matches the architecture at the end of a tag. It must be removed before the version is parsed, or
// 4.18.20-multi would be read as a pre-release.
var architectureSuffix = regexp.MustCompile(`(-multi)?(?:-(x86_64|amd64|aarch64|arm64|ppc64le|s390x))?$`)

// Image holds the tag and digest from the reference of a release image. Either may be empty.
type Image struct {
	Tag    string
	Digest string
}

// ParseImage parses an image reference.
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

// TaggedVersion returns the version in the image's tag, or the zero Version if the tag is not a version.
func (i Image) TaggedVersion() Version {
	v, _ := Parse(architectureSuffix.ReplaceAllString(i.Tag, ""))
	return v
}

// TaggedArchitecture returns the architecture in the image's tag, using the name that a node reports, or Multi. It
// returns an empty string if the tag has no architecture.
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
