package calendar

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/robfig/cron/v3"
)

// searchYears is the longest wait for any date: the 29th of February can take 40 years to fall on the same day of the week again.
const searchYears = 41

// cronParser takes the five fields of cron, and no shorthand such as @every, which has no fixed start.
var cronParser = cron.NewParser(cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow)

// schedule is a set of readings of a clock. A reading is in it only if all five fields match.
//
// The cron library only parses it. The library's own search takes either kind of day where a schedule names both,
// and goes wrong where clocks change at midnight or by half an hour.
type schedule struct {
	minutes  numbers
	hours    numbers
	days     numbers
	months   numbers
	weekdays numbers
}

// numbers is a set of small numbers, with one bit for each.
type numbers uint64

func (set numbers) has(number int) bool { return set&(1<<number) != 0 }

func parseSchedule(text string) (schedule, error) {
	if strings.Contains(text, "=") {
		return schedule{}, errors.New("a time zone belongs in timeZone")
	}
	parsed, err := cronParser.Parse(text)
	if err != nil {
		return schedule{}, err
	}
	fields := parsed.(*cron.SpecSchedule)
	s := schedule{
		minutes:  numbers(fields.Minute),
		hours:    numbers(fields.Hour),
		days:     numbers(fields.Dom),
		months:   numbers(fields.Month),
		weekdays: numbers(fields.Dow),
	}
	// A field of nothing but commas parses, as the empty set.
	hasEmptyField := min(s.minutes, s.hours, s.days, s.months, s.weekdays) == 0
	if hasEmptyField || s.next(time.Unix(0, 0), time.UTC).IsZero() {
		return schedule{}, fmt.Errorf("%q names no time that exists", text)
	}
	return s, nil
}

// next returns the first moment after the given one at which the zone's clocks match, or zero if they never do.
// So a reading that a change of clocks skips is never met, and one that it repeats is met twice.
func (s schedule) next(after time.Time, zone *time.Location) time.Time {
	from := after.Add(time.Nanosecond).In(zone)
	limit := from.AddDate(searchYears, 0, 0)
	// Each turn searches one period in which the clocks do not change.
	for from.Before(limit) {
		_, until := from.ZoneBounds()
		switch {
		case until.IsZero():
			until = limit
		case !until.After(from):
			// On the last day of a leap year, ZoneBounds can give an end that has already passed.
			until = from.Add(time.Hour)
		}
		steadyClock := time.FixedZone(from.Zone())
		if match := s.firstBetween(from.In(steadyClock), until); !match.IsZero() {
			return match.In(zone)
		}
		from = until
	}
	return time.Time{}
}

// firstBetween returns the first match at or after from and before until, or zero. The zone of from must have a fixed offset.
func (s schedule) firstBetween(from, until time.Time) time.Time {
	zone := from.Location()
	for moment := from; moment.Before(until); {
		year, month, day := moment.Date()
		hour, minute, second := moment.Clock()
		switch {
		case !s.months.has(int(month)):
			moment = time.Date(year, month+1, 1, 0, 0, 0, 0, zone)
		case !s.days.has(day) || !s.weekdays.has(int(moment.Weekday())):
			moment = time.Date(year, month, day+1, 0, 0, 0, 0, zone)
		case !s.hours.has(hour):
			moment = time.Date(year, month, day, hour+1, 0, 0, 0, zone)
		case !s.minutes.has(minute) || second != 0 || moment.Nanosecond() != 0:
			moment = time.Date(year, month, day, hour, minute+1, 0, 0, zone)
		default:
			return moment
		}
	}
	return time.Time{}
}
