package calendar_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/calendar"
)

// unusualZones includes zones that change their offset at midnight, by half an hour, by two hours or for Ramadan, and
// zones whose offset is not a whole number of hours.
var unusualZones = []string{
	"America/Santiago", "Africa/Cairo", "America/Havana", "Asia/Beirut", "Australia/Lord_Howe", "Antarctica/Troll", "Africa/Casablanca",
	"Pacific/Chatham", "America/St_Johns", "America/Nuuk", "Asia/Kathmandu", "Europe/Dublin", "Europe/Berlin", "UTC",
}

// cronField holds the values in one cron field. An empty cronField means "*".
type cronField []int

func (f cronField) matches(value int) bool { return len(f) == 0 || slices.Contains(f, value) }

func (f cronField) String() string {
	if len(f) == 0 {
		return "*"
	}
	var values []string
	for _, value := range f {
		values = append(values, strconv.Itoa(value))
	}
	return strings.Join(values, ",")
}

// readings returns the parts of a time, in the order of the cron fields.
func readings(clock time.Time) [5]int {
	return [5]int{clock.Minute(), clock.Hour(), clock.Day(), int(clock.Month()), int(clock.Weekday())}
}

// nearAChange returns a time at which the zone's offset changes, or the start of a year.
func nearAChange(random *rand.Rand, zone *time.Location) time.Time {
	moment := time.Date(2026+random.IntN(20), time.January, 1, 0, 0, 0, 0, zone)
	_, change := moment.AddDate(0, random.IntN(12), 0).ZoneBounds()
	if change.IsZero() || random.IntN(8) == 0 {
		return moment
	}
	// Some zone files list a transition with no effect in the last second of 32-bit time.
	return change.Truncate(time.Minute)
}

func TestNextOpeningAgreesWithAMinuteByMinuteSearch(t *testing.T) {
	const walked = 4 * 24 * time.Hour
	random := rand.New(rand.NewPCG(1, 2))
	quarters := func(most int) time.Duration { return time.Duration(random.IntN(most+1)) * 15 * time.Minute }
	opened := 0
	for range 1500 {
		zone, err := time.LoadLocation(unusualZones[random.IntN(len(unusualZones))])
		require.NoError(t, err)
		change := nearAChange(random, zone)

		// Build the schedule from wall-clock times near the change, using both the old and the new offset.
		unchanged := time.FixedZone(change.Add(-time.Second).Zone())
		early := readings(change.Add(quarters(16) - 2*time.Hour).In(unchanged))
		other := readings(change.Add(quarters(192) - 24*time.Hour))
		var fields [5]cronField
		for i := range fields {
			choices := []cronField{nil, {early[i]}, {other[i]}, {early[i], other[i]}}
			fields[i] = choices[random.IntN(len(choices))]
		}
		duration := time.Minute + quarters(4)*time.Duration(1+random.IntN(24))
		from := change.Add(quarters(160) - 30*time.Hour)
		frozenFrom := from.Add(quarters(96) - 12*time.Hour)
		frozenUntil := frozenFrom.Add(time.Minute + quarters(48))

		var want, closes time.Time
		for moment := from.Add(-duration); want.IsZero() && moment.Before(from.Add(walked)); moment = moment.Add(time.Minute) {
			starts := true
			for i, value := range readings(moment) {
				starts = starts && fields[i].matches(value)
			}
			if starts {
				closes = moment.Add(duration)
			}
			frozen := !moment.Before(frozenFrom) && moment.Before(frozenUntil)
			if !moment.Before(from) && moment.Before(closes) && !frozen {
				want = moment
			}
		}

		window := v1alpha1.Window{Schedule: strings.Trim(fmt.Sprint(fields), "[]"), Duration: duration.String(), TimeZone: zone.String()}
		freeze := v1alpha1.Freeze{From: frozenFrom.Format(time.RFC3339), Until: frozenUntil.Format(time.RFC3339)}
		c := calendar.New(windows{window}, freezes{freeze})
		if len(c.Problems) > 0 {
			require.Zero(t, want, "%v is refused, but it opens", window)
			continue
		}
		got := c.NextOpening(from)
		if want.IsZero() {
			require.True(t, got.IsZero() || got.Sub(from) >= walked, "%v with %v from %v opens too early, at %v", window, freeze, from, got)
			continue
		}
		require.Equal(t, want.UTC(), got.UTC(), "%v with %v from %v", window, freeze, from)
		opened++
	}
	require.Greater(t, opened, 500, "too few cases opened for the test to mean much")
}

// BenchmarkNextOpening uses the rarest date, and the largest number of windows and freezes that the schema allows.
func BenchmarkNextOpening(b *testing.B) {
	rare := v1alpha1.Window{Schedule: "59 23 29 2 SUN", Duration: "1m", TimeZone: "America/Santiago"}
	daily := v1alpha1.Window{Schedule: "0 22 * * *", Duration: "1h"}
	from := time.Date(2032, time.March, 2, 0, 0, 0, 0, time.UTC)
	var days freezes
	for day := range 64 {
		days = append(days, v1alpha1.Freeze{From: from.AddDate(0, 0, day).Format(time.RFC3339), Until: from.AddDate(0, 0, day+1).Format(time.RFC3339)})
	}
	c := calendar.New(append(slices.Repeat(windows{rare}, 31), daily), days)
	for b.Loop() {
		c.NextOpening(from)
	}
}
