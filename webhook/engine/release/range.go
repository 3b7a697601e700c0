package release

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"github.com/Masterminds/semver/v3"
)

var (
	number = regexp.MustCompile(`\d+`)
	// A hyphen without spaces around it starts a pre-release part, so 4.18-4.20 would mean 4.18 alone.
	preReleasePart = regexp.MustCompile(`[^\s,|]+-[^\s,|]+`)
)

// Range is a set of releases, written as a constraint such as "<4.21, !=4.20.3".
type Range struct {
	// Text is the constraint as written.
	Text string
	// Err says why the constraint does not parse. Such a range contains nothing.
	Err error

	constraints *semver.Constraints
}

// NewRange reads a constraint.
func NewRange(constraint string) *Range {
	if constraint == "" {
		return &Range{Err: errors.New(`it is empty, which is what YAML makes of an unquoted !=4.20.3; quote the constraint, or remove the field`)}
	}
	constraints, err := semver.NewConstraint(constraint)
	term := preReleasePart.FindString(constraint)
	if err == nil && term != "" {
		err = fmt.Errorf(`%q has a pre-release part, which is never compared; write a range as "4.18 - 4.20", with spaces`, term)
	}
	return &Range{Text: constraint, Err: err, constraints: constraints}
}

// Contains reports whether v, without its pre-release part, is in the range.
// A minor in general is in it if any of its patches could be.
func (r *Range) Contains(v Version) bool {
	if r.Err != nil {
		return false
	}
	patches := []int{v.patch}
	if v.patch == anyPatch {
		patches = r.boundaries()
	}
	return slices.ContainsFunc(patches, func(patch int) bool {
		return r.constraints.Check(semver.New(uint64(v.minor.X), uint64(v.minor.Y), uint64(patch), "", ""))
	})
}

// boundaries returns every patch number at which a run of allowed patches could begin.
// That is the start of a minor, or at or just after a number that the constraint names.
func (r *Range) boundaries() []int {
	patches := []int{0, 1}
	for _, digits := range number.FindAllString(r.Text, -1) {
		if n, err := strconv.ParseInt(digits, 10, 32); err == nil {
			patches = append(patches, int(n), int(n)+1)
		}
	}
	return patches
}
