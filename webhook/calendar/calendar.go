// Package calendar tells when updates may be requested: inside a window, if there are any, and outside every freeze.
package calendar

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // The image has no zone files.

	"github.com/robfig/cron/v3"

	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
)

// schedules takes the five fields of cron, and no shorthand such as @every, which has no fixed start.
var schedules = cron.NewParser(cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow)

// Calendar is a policy's windows and freezes, less those that do not parse.
type Calendar struct {
	// Problems names each field that does not parse.
	Problems []Problem

	windows []window
	freezes []Freeze
}

// Problem is a field that does not parse, and why.
type Problem struct {
	Field string
	Err   error
}

type window struct {
	starts   *cron.SpecSchedule
	duration time.Duration
}

// Freeze is a period in which no update may be requested. It includes From, and not Until.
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
		starts, badSchedule := parseSchedule(w.Schedule)
		duration, badDuration := parseDuration(w.Duration)
		zone, badZone := parseZone(w.TimeZone)
		if c.accept(fmt.Sprintf("spec.windows[%d].", i), Problem{"schedule", badSchedule}, Problem{"duration", badDuration}, Problem{"timeZone", badZone}) {
			starts.Location = zone
			c.windows = append(c.windows, window{starts, duration})
		}
	}
	for i, f := range freezes {
		from, badFrom := ParseTime(f.From)
		until, badUntil := ParseTime(f.Until)
		if badFrom == nil && badUntil == nil && !until.After(from) {
			badUntil = errors.New("it is not after from")
		}
		if c.accept(fmt.Sprintf("spec.freezes[%d].", i), Problem{"from", badFrom}, Problem{"until", badUntil}) {
			c.freezes = append(c.freezes, Freeze{from, until, f.Reason})
		}
	}
	return c
}

// accept notes the fields that have an error, and reports whether none has.
func (c *Calendar) accept(prefix string, fields ...Problem) bool {
	before := len(c.Problems)
	for _, field := range fields {
		if field.Err != nil {
			c.Problems = append(c.Problems, Problem{prefix + field.Field, field.Err})
		}
	}
	return len(c.Problems) == before
}

func parseSchedule(schedule string) (*cron.SpecSchedule, error) {
	if strings.Contains(schedule, "=") {
		return nil, errors.New("a time zone belongs in timeZone")
	}
	parsed, err := schedules.Parse(schedule)
	if err != nil {
		return nil, err
	}
	// The search covers five years, so from any start it meets a 29th of February.
	if parsed.Next(time.Unix(0, 0).UTC()).IsZero() {
		return nil, fmt.Errorf("%q names no time that exists", schedule)
	}
	return parsed.(*cron.SpecSchedule), nil
}

func parseDuration(duration string) (time.Duration, error) {
	parsed, err := time.ParseDuration(duration)
	if err != nil || parsed <= 0 {
		return 0, fmt.Errorf("%q is not a length of time such as 90m or 48h", duration)
	}
	return parsed, nil
}

func parseZone(name string) (*time.Location, error) {
	zone, err := time.LoadLocation(name)
	if err != nil || zone == time.Local { // The guard's pod and an admin's laptop would disagree on Local.
		return nil, fmt.Errorf("%q is not a time zone such as Europe/Berlin", name)
	}
	return zone, nil
}

// ParseTime reads a time in RFC 3339.
func ParseTime(text string) (time.Time, error) {
	parsed, err := time.ParseInLocation(time.RFC3339, text, time.UTC)
	if err != nil {
		return time.Time{}, fmt.Errorf("%q is not a time such as 2027-01-09T22:00:00Z or 2027-01-09T22:00:00+01:00", text)
	}
	return parsed, nil
}

// FreezeAt returns a freeze that covers the moment, or nil.
func (c *Calendar) FreezeAt(moment time.Time) *Freeze {
	if i := slices.IndexFunc(c.freezes, func(f Freeze) bool { return !moment.Before(f.From) && moment.Before(f.Until) }); i >= 0 {
		return &c.freezes[i]
	}
	return nil
}

// NextOpening returns the first moment at which a request can be made: from itself if it can then.
// A window's start is given in that window's time zone. The result is zero if no window starts within five years.
func (c *Calendar) NextOpening(from time.Time) time.Time {
	for {
		moment := c.nextInWindow(from)
		freeze := c.FreezeAt(moment)
		if moment.IsZero() || freeze == nil {
			return moment
		}
		from = freeze.Until // Each turn leaves one freeze behind for good.
	}
}

func (c *Calendar) nextInWindow(from time.Time) time.Time {
	if len(c.windows) == 0 {
		return from
	}
	var first time.Time
	for _, w := range c.windows {
		// A window is open if it started less than its duration ago.
		switch start := w.starts.Next(from.Add(-w.duration)); {
		case start.IsZero():
		case !start.After(from):
			return from
		case first.IsZero() || start.Before(first):
			first = start.In(w.starts.Location)
		}
	}
	return first
}
