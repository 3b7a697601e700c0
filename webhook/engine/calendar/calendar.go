// Package calendar determines when an update may be requested. The time must be outside every freeze and, if the policy
// has maintenance windows, inside one of them.
package calendar

import (
	"errors"
	"fmt"
	"time"
	_ "time/tzdata" // The container image has no time zone files.

	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
)

// Calendar holds the valid maintenance windows and freezes of a policy.
type Calendar struct {
	// Problems lists the invalid fields. A window or freeze that has an invalid field is ignored.
	Problems []Problem

	windows []window
	freezes []Freeze
}

// Problem identifies an invalid field and explains why it is invalid.
type Problem struct {
	Field string
	Err   error
}

type window struct {
	starts   schedule
	zone     *time.Location
	duration time.Duration
}

// Freeze is a period in which no update may be requested. From is inclusive, and Until is exclusive.
type Freeze struct {
	From, Until time.Time
	Reason      string
}

// New parses the windows and freezes. It returns nil if there are none.
func New(windows []v1alpha1.Window, freezes []v1alpha1.Freeze) *Calendar {
	if len(windows)+len(freezes) == 0 {
		return nil
	}
	c := &Calendar{}
	for i, w := range windows {
		c.addWindow(fmt.Sprintf("spec.windows[%d]", i), w)
	}
	for i, f := range freezes {
		c.addFreeze(fmt.Sprintf("spec.freezes[%d]", i), f)
	}
	return c
}

func (c *Calendar) addWindow(path string, w v1alpha1.Window) {
	starts, scheduleErr := parseSchedule(w.Schedule)
	duration, durationErr := parseDuration(w.Duration)
	zone, zoneErr := parseZone(w.TimeZone)
	c.noteProblem(path+".schedule", scheduleErr)
	c.noteProblem(path+".duration", durationErr)
	c.noteProblem(path+".timeZone", zoneErr)
	if scheduleErr != nil || durationErr != nil || zoneErr != nil {
		return
	}
	c.windows = append(c.windows, window{starts: starts, zone: zone, duration: duration})
}

func (c *Calendar) addFreeze(path string, f v1alpha1.Freeze) {
	from, fromErr := ParseTime(f.From)
	until, untilErr := ParseTime(f.Until)
	c.noteProblem(path+".from", fromErr)
	c.noteProblem(path+".until", untilErr)
	if fromErr != nil || untilErr != nil {
		return
	}
	if !until.After(from) {
		c.noteProblem(path+".until", errors.New("until must be later than from"))
		return
	}
	c.freezes = append(c.freezes, Freeze{From: from, Until: until, Reason: f.Reason})
}

// noteProblem records a problem for the field if err is not nil.
func (c *Calendar) noteProblem(field string, err error) {
	if err != nil {
		c.Problems = append(c.Problems, Problem{Field: field, Err: err})
	}
}

func parseDuration(duration string) (time.Duration, error) {
	parsed, err := time.ParseDuration(duration)
	if err != nil || parsed <= 0 {
		return 0, fmt.Errorf("%q is not a duration such as 90m or 48h", duration)
	}
	return parsed, nil
}

func parseZone(name string) (*time.Location, error) {
	zone, err := time.LoadLocation(name)
	if err != nil || zone == time.Local { // Local is rejected because it differs between the guard's pod and an admin's computer.
		return nil, fmt.Errorf("%q is not a time zone such as Europe/Berlin", name)
	}
	return zone, nil
}

// ParseTime parses a time in RFC 3339 format.
func ParseTime(text string) (time.Time, error) {
	parsed, err := time.ParseInLocation(time.RFC3339, text, time.UTC)
	if err != nil {
		return time.Time{}, fmt.Errorf("%q is not a time such as 2027-01-09T22:00:00Z or 2027-01-09T22:00:00+01:00", text)
	}
	return parsed, nil
}

// FreezeAt returns a freeze that is in effect at the given time, or nil if there is none.
func (c *Calendar) FreezeAt(moment time.Time) *Freeze {
	for i, freeze := range c.freezes {
		if !moment.Before(freeze.From) && moment.Before(freeze.Until) {
			return &c.freezes[i]
		}
	}
	return nil
}

// NextOpening returns the earliest time, at or after from, at which an update may be requested. If that is the start of
// a window, the result is in the window's time zone. The result is zero if no window ever opens again.
func (c *Calendar) NextOpening(from time.Time) time.Time {
	if len(c.windows) == 0 {
		return c.afterFreezes(from)
	}
	var first time.Time
	for _, w := range c.windows {
		opening := c.nextOpeningOf(w, from)
		if !opening.IsZero() && (first.IsZero() || opening.Before(first)) {
			first = opening
		}
	}
	return first
}

// nextOpeningOf returns the earliest time at which the window is open and no freeze is in effect, or zero if there is
// none.
func (c *Calendar) nextOpeningOf(w window, from time.Time) time.Time {
	// The loop terminates because each iteration moves past at least one freeze.
	for {
		// A window is open if it started less than its duration ago.
		start := w.starts.next(from.Add(-w.duration), w.zone)
		if start.IsZero() {
			return start
		}
		if start.After(from) {
			from = start
		}
		if c.FreezeAt(from) == nil {
			return from
		}
		from = c.afterFreezes(from)
	}
}

// afterFreezes returns the earliest time, at or after from, at which no freeze is in effect.
func (c *Calendar) afterFreezes(from time.Time) time.Time {
	for freeze := c.FreezeAt(from); freeze != nil; freeze = c.FreezeAt(from) {
		from = freeze.Until
	}
	return from
}
