// Package release parses and compares OpenShift versions, release images and signatures. It also knows the order of the
// minor releases and the kubelet version skew that each one supports.
package release

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/Masterminds/semver/v3"
)

// anyPatch is the patch number of a Version that represents a whole minor version.
const anyPatch = -1

// These limits keep the match conditions in manifests/enforce/repair.cel from overflowing or timing out. That file must
// use the same values.
const (
	maxNumber       = 999_999_999
	maxVersionBytes = 256
)

// stages lists the pre-release suffixes of one x.y.z version in order: engineering candidate, feature candidate and
// release candidate. The final release has no suffix.
var stages = []string{"ec", "fc", "rc", ""}

// stagedBuild matches a release or one of its numbered candidates, and captures the stage and the number.
var stagedBuild = regexp.MustCompile(`^\d+\.\d+\.\d+(?:-(ec|fc|rc)\.(\d{1,9}))?(?:\+|$)`)

// datedBuild matches an OKD build that is named after the time when it was built, and captures the stream and the time.
var datedBuild = regexp.MustCompile(`^\d+\.\d+\.\d+-0\.(okd|okd-scos)-(\d{4}-\d\d-\d\d-\d{6})(?:\+|$)`)

var unstableBuild = regexp.MustCompile(`^[^+]*[-.](ec|fc|rc|nightly|ci)\d*($|[-.+])`)

// Version is a release such as 4.18.20, or a whole minor version such as 4.18. The zero value means that the version is
// unknown.
type Version struct {
	minor Minor
	patch int
	text  string
}

// Parse parses a strict semantic version, which is the only form that the Cluster Version Operator accepts.
func Parse(s string) (Version, error) {
	if len(s) > maxVersionBytes {
		return Version{}, errors.New("it is too long")
	}
	v, err := semver.StrictNewVersion(s)
	if err != nil {
		return Version{}, err
	}
	if max(v.Major(), v.Minor(), v.Patch()) > maxNumber {
		return Version{}, errors.New("a number in it is too large")
	}
	return Version{
		minor: Minor{X: int(v.Major()), Y: int(v.Minor())},
		patch: int(v.Patch()),
		text:  s,
	}, nil
}

// ParseMinor parses a minor version such as 4.19.
func ParseMinor(s string) (Minor, error) {
	v, err := Parse(s + ".0")
	if err != nil || strings.ContainsAny(s, "-+") {
		return Minor{}, fmt.Errorf("%q is not a minor version such as 4.19", s)
	}
	return v.minor, nil
}

// IsZero reports whether the version is unknown.
func (v Version) IsZero() bool { return v.text == "" }

// Minor returns the minor version that v belongs to.
func (v Version) Minor() Minor { return v.minor }

func (v Version) String() string { return v.text }

// Before reports whether v is known to be an earlier release than other.
//
// Within one x.y.z version, the order is ec, fc, rc and then the final release. Candidates of the same stage are
// ordered by number, and dated OKD builds of the same stream by date. Other suffixes are not ordered, because they do
// not show which build is older. For example, OKD's 4.17.0-okd-scos.ec.4 sorts after its successor,
// 4.17.0-okd-scos.1.
func (v Version) Before(other Version) bool {
	if v.minor != other.minor {
		return v.minor.Before(other.minor)
	}
	if v.patch != other.patch {
		return v.patch != anyPatch && v.patch < other.patch
	}
	if a, b := datedBuild.FindStringSubmatch(v.text), datedBuild.FindStringSubmatch(other.text); a != nil && b != nil {
		return a[1] == b[1] && a[2] < b[2]
	}
	rank, ranked := v.rank()
	otherRank, otherRanked := other.rank()
	return ranked && otherRanked && slices.Compare(rank, otherRank) < 0
}

// rank returns the stage and the number of a release or of one of its candidates. Other builds have no rank.
func (v Version) rank() ([]int, bool) {
	match := stagedBuild.FindStringSubmatch(v.text)
	if match == nil {
		return nil, false
	}
	number, _ := strconv.Atoi(match[2]) // A final release has no number, so this gives zero.
	return []int{slices.Index(stages, match[1]), number}, true
}

// IsPreRelease reports whether v is a candidate or a nightly build. It returns false for OKD's stable builds, although
// their versions have a pre-release part.
func (v Version) IsPreRelease() bool {
	return strings.Contains(v.text, "-") && unstableBuild.MatchString(v.text)
}

// Newest returns the highest of the versions that belong to minor, according to Compare. It returns the zero Version if
// there is none.
func Newest(minor Minor, versions []string) Version {
	var newest Version
	for _, s := range versions {
		v, err := Parse(s)
		if err != nil || v.minor != minor {
			continue
		}
		if newest.IsZero() || Compare(v, newest) > 0 {
			newest = v
		}
	}
	return newest
}

// Compare orders releases by preference, for choosing an update. It compares the minor version first, then puts
// pre-releases before stable releases, and then compares the patch number. Unlike Before, it orders any two versions,
// so it uses every pre-release part to break ties.
func Compare(a, b Version) int {
	switch {
	case a.minor != b.minor:
		return cmp.Or(cmp.Compare(a.minor.X, b.minor.X), cmp.Compare(a.minor.Y, b.minor.Y))
	case a.IsPreRelease() && !b.IsPreRelease():
		return -1
	case b.IsPreRelease() && !a.IsPreRelease():
		return 1
	case a.patch != b.patch || a.text == b.text:
		return cmp.Compare(a.patch, b.patch)
	default:
		// SemVer ignores build metadata. Comparing the text as well makes the result independent of the input order.
		return cmp.Or(semver.MustParse(a.text).Compare(semver.MustParse(b.text)), cmp.Compare(a.text, b.text))
	}
}
