package calendar_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/calendar"
)

type (
	windows = []v1alpha1.Window
	freezes = []v1alpha1.Freeze
)

func TestNextOpening(t *testing.T) {
	saturdays := v1alpha1.Window{Schedule: "0 22 * * SAT", Duration: "6h", TimeZone: "Europe/Berlin"}
	weekly := calendar.New(windows{saturdays}, nil)
	twice := calendar.New(windows{saturdays, {Schedule: "30 9 * * WED", Duration: "1h"}}, nil)
	early := calendar.New(windows{{Schedule: "30 2 * * SUN", Duration: "20m", TimeZone: "Europe/Berlin"}}, nil)
	frozen := freezes{{From: "2027-01-20T00:00:00Z", Until: "2027-01-24T00:00:00Z"}, {From: "2027-01-01T00:00:00Z", Until: "2027-01-20T00:00:00Z"}}
	for name, c := range map[string]struct {
		calendar   *calendar.Calendar
		from, want string
	}{
		"just before":                    {weekly, "2027-01-09T20:59:59.5Z", "2027-01-09T22:00:00+01:00"},
		"at the start":                   {weekly, "2027-01-09T21:00:00Z", "2027-01-09T21:00:00Z"},
		"in the last second":             {weekly, "2027-01-10T02:59:59.5Z", "2027-01-10T02:59:59Z"},
		"at the end":                     {weekly, "2027-01-10T03:00:00Z", "2027-01-16T22:00:00+01:00"},
		"lasts six hours as DST starts":  {weekly, "2027-03-28T02:59:00Z", "2027-03-28T02:59:00Z"},
		"next start is in DST":           {weekly, "2027-03-28T03:00:00Z", "2027-04-03T22:00:00+02:00"},
		"lasts six hours as DST ends":    {weekly, "2027-10-31T02:00:00Z", "2027-11-06T22:00:00+01:00"},
		"DST skips the start time":       {early, "2027-03-27T00:00:00Z", "2027-04-04T02:30:00+02:00"},
		"DST repeats the start time":     {early, "2027-10-31T01:00:00Z", "2027-10-31T02:30:00+01:00"},
		"the earlier of two windows":     {twice, "2027-01-11T00:00:00Z", "2027-01-13T09:30:00Z"},
		"adjacent freezes":               {calendar.New(nil, frozen), "2027-01-01T00:00:00Z", "2027-01-24T00:00:00Z"},
		"a freeze that ends in a window": {calendar.New(windows{saturdays}, frozen), "2026-12-30T00:00:00Z", "2027-01-24T00:00:00Z"},
	} {
		t.Run(name, func(t *testing.T) {
			from, err := calendar.ParseTime(c.from)
			require.NoError(t, err)
			assert.Equal(t, c.want, c.calendar.NextOpening(from).Format(time.RFC3339))
		})
	}
}

func TestSchedules(t *testing.T) {
	const never = "0001-01-01T00:00:00Z"
	for name, c := range map[string]struct{ schedule, zone, from, want string }{
		"second Saturday of the month": {"0 22 8-14 * SAT", "UTC", "2027-01-12T22:30:00Z", "2027-02-13T22:00:00Z"},
		"Saturday with an odd date":    {"0 22 */2 * SAT", "UTC", "2027-01-01T00:00:00Z", "2027-01-09T22:00:00Z"},
		"DST starts at midnight":       {"0 9 * * SAT", "America/Santiago", "2027-09-05T15:00:00-03:00", "2027-09-11T09:00:00-03:00"},
		"next match is in 40 years":    {"0 0 29 2 SUN", "Europe/Berlin", "2088-03-05T00:00:00Z", "2128-02-29T00:00:00+01:00"},
		"last day of a leap year":      {"0 12 1 1 *", "Europe/Berlin", "2040-12-31T12:00:00Z", "2041-01-01T12:00:00+01:00"},
		"DST always skips the start":   {"30 2 25-31 3 SUN", "Europe/Berlin", "2027-01-01T00:00:00Z", never},
	} {
		t.Run(name, func(t *testing.T) {
			from, err := calendar.ParseTime(c.from)
			require.NoError(t, err)
			opening := calendar.New(windows{{Schedule: c.schedule, Duration: "24h", TimeZone: c.zone}}, nil).NextOpening(from)
			assert.Equal(t, c.want, opening.Format(time.RFC3339))
		})
	}
}

func TestInvalidFieldsAreReported(t *testing.T) {
	c := calendar.New(windows{
		{Schedule: "@every 1h", Duration: "2d", TimeZone: "Berlin"}, {Schedule: "TZ=UTC", Duration: "0s", TimeZone: "Local"}, {Schedule: "0 0 30 2 *", Duration: "1h"},
		{Schedule: "0 0 29 2 *", Duration: "1h"},
	}, freezes{{From: "2027-01-01", Until: "2027-02-30T00:00:00Z"}, {From: "2027-01-02T00:00:00Z", Until: "2027-01-01T00:00:00Z"}})
	var fields []string
	for _, problem := range c.Problems {
		fields = append(fields, problem.Field)
	}
	assert.Equal(t, []string{
		"spec.windows[0].schedule", "spec.windows[0].duration", "spec.windows[0].timeZone",
		"spec.windows[1].schedule", "spec.windows[1].duration", "spec.windows[1].timeZone", "spec.windows[2].schedule",
		"spec.freezes[0].from", "spec.freezes[0].until", "spec.freezes[1].until",
	}, fields)
}

func FuzzCalendar(f *testing.F) {
	f.Add("0 22 * * SAT", "6h", "Europe/Berlin", "2027-01-01T00:00:00Z", "2027-02-01T00:00:00+01:00", uint32(1_800_000_000))
	f.Fuzz(func(t *testing.T, schedule, duration, zone, from, until string, seconds uint32) {
		c := calendar.New(windows{{Schedule: schedule, Duration: duration, TimeZone: zone}}, freezes{{From: from, Until: until}})
		now := time.Unix(int64(seconds), 0)
		if next := c.NextOpening(now); !next.IsZero() {
			require.False(t, next.Before(now))
			require.True(t, c.NextOpening(next).Equal(next), "requests must be allowed at the time that NextOpening returns")
		}
	})
}
