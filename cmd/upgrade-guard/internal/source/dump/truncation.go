package dump

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/source/documents"
)

// checkTruncation detects truncated YAML that still parses: its last object lacks a field that the API server always writes.
// If the object may simply be too new to have a status, checkTruncation adds a note to its entry instead of returning an error.
func checkTruncation(entries []entry, text documents.Text) error {
	if len(entries) == 0 {
		return nil
	}
	last := &entries[len(entries)-1]
	if !last.lacksLastField() {
		return nil
	}
	endsWithNewline := bytes.HasSuffix(text, []byte("\n"))
	if !last.stored && endsWithNewline { // A manifest may omit any field.
		return nil
	}
	if len(entries) > 1 {
		// If the previous object lacks the field too, the field was removed from the whole dump on purpose.
		if previous := entries[len(entries)-2]; previous.resource == last.resource && previous.lacksLastField() {
			return nil
		}
	}
	if !endsWithNewline || !last.awaitsStatus() {
		return text.TruncatedError()
	}
	last.note = fmt.Sprintf("%s %s has no status; either the object is new or the file is truncated", last.resource.Kind, last.item.Key.Name)
	return nil
}

// lacksLastField reports whether the entry is an open-ended object without the field that normally comes last in its kind.
func (e entry) lacksLastField() bool {
	return e.openEndedJSON != nil && documents.Field(e.openEndedJSON, e.resource.Dump.LastField...) == nil
}

// awaitsStatus reports whether an object looks like a custom resource that no controller has processed yet.
// Built-in kinds, whose API groups have no domain, have a status as soon as they are created.
func (e entry) awaitsStatus() bool {
	isCustom := strings.Contains(e.resource.GVR.Group, ".")
	hasSpec := bytes.HasPrefix(documents.Field(e.openEndedJSON, "spec"), []byte("{"))
	status := string(documents.Field(e.openEndedJSON, "status"))
	return isCustom && hasSpec && (status == "" || status == "{}")
}
