package dump

import (
	"bytes"
	"errors"
	"io/fs"
	"regexp"
	"slices"

	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/source/archive"
	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/source/documents"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
)

// This file decides which files matter. A path alone can make a file required, but a JSON or YAML file is
// ignored only because of its content: a skipped PodDisruptionBudget would let a blocked update pass.

const (
	// headBytes is how much of a file is read to decide its relevance.
	headBytes = 2 << 20
	// startBytes is how much of a file is searched for signs that it is neither JSON nor YAML.
	startBytes = 512
)

// relevance says whether a file is parsed, and what happens if it cannot be parsed.
type relevance int

const (
	// ignored files are about other things.
	ignored relevance = iota
	// coverageOnly files show that a kind was gathered, but contain no object that a rule can use. They are not parsed.
	coverageOnly
	// optional files may contain objects that are needed. An error becomes a note, and marks the file's kinds as partial.
	optional
	// required files are meant to be dumps. An error fails the command.
	required
)

// tableOrDescription matches the start of the output of oc get or oc describe, optionally after the command itself.
var tableOrDescription = regexp.MustCompile(`^\s*(.*\b(oc|kubectl) .*\n)?((NAMESPACE +)?NAME {2,}[A-Z]|Name: {2,})`)

// mayMatter reports whether a file in a folder or archive should be opened at all. It excludes the logs, which are most of a must-gather.
func (k Kinds) mayMatter(path string) bool {
	return hasDataExtension(path) || hasExtension(path, ".txt", ".out") || len(k.locate(path).kinds) > 0
}

// assess decides the relevance of a file from its path and its head. headErr is the error from reading the head, if any.
// If the file is relevant but cannot be used, assess also returns the reason.
func (k Kinds) assess(f *file, head []byte, headErr error) (relevance, error) {
	start := head[:min(len(head), startBytes)]
	isData := hasDataExtension(f.Path) || f.Name == archive.StdinName
	hasKindName := len(f.location.kinds) > 0
	if f.location.layout == insightsLayout && !isData {
		// Many projects have a folder named config. A file without an extension belongs to Insights only if it is JSON.
		isData = bytes.HasPrefix(bytes.TrimSpace(start), []byte("{"))
		hasKindName = isData
	}
	startsWithKind, kinds := k.sniff(head, f.location)

	level := ignored
	switch {
	case f.Explicit, isData && (hasKindName || startsWithKind), hasKindName && len(kinds) > 0:
		level = required
	case hasKindName, len(kinds) > 0:
		level = optional
	}

	switch {
	case errors.Is(headErr, fs.ErrNotExist): // A broken symbolic link has no content that could be missed.
		return max(level, optional), headErr
	case headErr != nil:
		return required, headErr
	case tableOrDescription.Match(start):
		return max(level, optional), errors.New("the file is a table from oc get or the output of oc describe, which lacks the required fields. Run instead: " + Recipe)
	case (isData || f.Explicit) && f.Size <= documents.MaxBytes && bytes.IndexByte(start, 0) >= 0:
		return max(level, optional), errors.New("the file is not text, or is UTF-16 without a byte-order mark; save it as UTF-8")
	case level == optional && !startsWithKind && !hasKindName && len(head) == headBytes:
		return level, errors.New("the file is large and does not start with a kind that upgrade-guard reads; to read it anyway, pass it with -f")
	case level != ignored && f.Size > documents.MaxBytes:
		return level, documents.ErrTooLarge
	case lacksMarker(f.location, kinds, head):
		return coverageOnly, nil
	default:
		return level, nil
	}
}

// lacksMarker reports whether a must-gather's file contains only the kind that its path names, and nowhere has that kind's Marker.
// Most APIRequestCounts are like this, and they are a large part of the YAML in a must-gather.
func lacksMarker(at location, contained []*kind.Resource, head []byte) bool {
	isWholeFile := len(head) < headBytes
	return at.layout == mustGatherLayout && isWholeFile && len(contained) == 1 && slices.Equal(contained, at.kinds) &&
		!bytes.Contains(head, []byte(contained[0].Dump.Marker))
}
