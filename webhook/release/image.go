package release

import (
	_ "crypto/sha256" // The reference parser accepts only digests whose hash is linked in.
	"regexp"

	"github.com/distribution/reference"
)

// architecture matches the suffix that is removed before a tag is parsed. Otherwise 4.18.20-multi would pass for a pre-release.
var architecture = regexp.MustCompile(`(-multi)?(-(x86_64|amd64|aarch64|arm64|ppc64le|s390x))?$`)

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
	v, _ := Parse(architecture.ReplaceAllString(i.Tag, ""))
	return v
}
