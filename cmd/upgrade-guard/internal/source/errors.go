package source

import (
	"errors"
	"slices"
	"strings"

	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/source/archive"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
)

// maxErrorBytes leaves room, within 1,000 bytes, for what a command puts before an error.
const maxErrorBytes = 900

// listPaths names the first few paths.
func listPaths(paths []string) string {
	names := slices.Clone(paths)
	if i := slices.Index(names, "-"); i >= 0 {
		names[i] = archive.StdinName
	}
	return text.List(names, len(names))
}

// withNotes adds to an error as many notes as fit, because an ignored file may be the cause of the error.
func withNotes(err error, notes []string) error {
	const more = "; and more notes"
	message := err.Error()
	for _, note := range notes {
		longer := message + "; " + note
		if len(longer)+len(more) > maxErrorBytes {
			message += more
			break
		}
		message = longer
	}
	return shortened(errors.New(message))
}

// shortened cuts the middle out of a long error. Its start names the file, and its end gives the cause or the fix.
func shortened(err error) error {
	message := err.Error()
	if len(message) <= maxErrorBytes {
		return err
	}
	const ellipsis = " ... "
	const kept = (maxErrorBytes - len(ellipsis)) / 2
	return errors.New(strings.ToValidUTF8(message[:kept]+ellipsis+message[len(message)-kept:], ""))
}
