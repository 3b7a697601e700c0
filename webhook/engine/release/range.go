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
	// preReleasePart matches a term that contains a hyphen with no spaces around it. That hyphen starts a pre-release
	// part, so 4.18-4.20 would mean only 4.18.
	preReleasePart = regexp.MustCompile(`[^\s,|]+-[^\s,|]+`)
)

// Range is a set of releases, written as a constraint such as "<4.21, !=4.20.3".
type Range struct {
	// Text is the constraint as the user wrote it.
	Text string
	// Err explains why the constraint is invalid. An invalid Range contains no versions.
	Err error

	constraints *semver.Constraints
}

// NewRange parses a constraint. If the constraint is invalid, the result has Err set.
func NewRange(constraint string) *Range {
	if constraint == "" {
		return &Range{Err: errors.New(`it is empty (YAML reads an unquoted !=4.20.3 as an empty value); quote the constraint, or remove the field`)}
	}
	constraints, err := semver.NewConstraint(constraint)
	term := preReleasePart.FindString(constraint)
	if err == nil && term != "" {
		err = fmt.Errorf(`%q has a pre-release part, which is never compared; write a range as "4.18 - 4.20", with spaces`, term)
	}
	return &Range{Text: constraint, Err: err, constraints: constraints}
}

// Contains reports whether v is in the range, ignoring its pre-release part. A Version that represents a whole minor
// version is in the range if any of its patch releases could be.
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

// boundaries returns every patch number at which a sequence of allowed patch releases could begin. These are the start
// of the minor version, each number in the constraint, and the number after it.
func (r *Range) boundaries() []int {
	patches := []int{0, 1}
	for _, digits := range number.FindAllString(r.Text, -1) {
		if n, err := strconv.ParseInt(digits, 10, 32); err == nil {
			patches = append(patches, int(n), int(n)+1)
		}
	}
	return patches
}
