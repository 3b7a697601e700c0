package dump

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/source/documents"
)

// CheckEnd finds YAML that was cut short and still parses, by the fields that its last object lacks.
func (d *decoder) CheckEnd(entries []entry) error {
	if !d.looksCut(entries) {
		return nil
	}
	last := &entries[len(entries)-1]
	if !d.text.EndsWithLineBreak() || !last.awaitsStatus() {
		return d.text.CutShort()
	}
	last.note = fmt.Sprintf("%s %s has no status; either it is new, or the file is cut short", last.resource.Kind, last.item.Key.Name)
	return nil
}

// looksCut reports whether the last object lacks its end for no other reason that can be seen.
func (d *decoder) looksCut(entries []entry) bool {
	if len(entries) == 0 {
		return false
	}
	last := entries[len(entries)-1]
	if !last.lacksLastField() {
		return false
	}
	if !last.stored && d.text.EndsWithLineBreak() { // A manifest may leave fields out.
		return false
	}
	if len(entries) == 1 {
		return true
	}
	previous := entries[len(entries)-2]
	trimmedThroughout := previous.resource == last.resource && previous.lacksLastField()
	return !trimmedThroughout
}

// lacksLastField reports whether the entry is an object near the file's end, without the field that its kind ends in.
func (e entry) lacksLastField() bool {
	if e.object == nil || e.source == nil {
		return false
	}
	return documents.Field(e.source, e.resource.Dump.LastField...) == nil
}

// awaitsStatus reports whether an object looks like a custom resource that no controller has seen yet.
// Built-in kinds, whose groups have no domain, have a status from the start.
func (e entry) awaitsStatus() bool {
	isCustom := strings.Contains(e.resource.GVR.Group, ".")
	hasSpec := bytes.HasPrefix(documents.Field(e.source, "spec"), []byte("{"))
	status := string(documents.Field(e.source, "status"))
	return isCustom && hasSpec && (status == "" || status == "{}")
}
