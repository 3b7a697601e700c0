package calendar

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/robfig/cron/v3"
)

// searchYears limits the search for the next match. The rarest date is February 29 on a given day of the week, which
// can take 40 years to occur again.
const searchYears = 41

// cronParser accepts the five standard cron fields. It rejects descriptors such as @every, which has no fixed start
// time.
var cronParser = cron.NewParser(cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow)

// schedule is a set of wall-clock times. A time is in the set only if all five fields match.
//
// The cron library is used only for parsing. Its own search accepts either the day of the month or the day of the week
// when a schedule sets both. It also gives wrong results in time zones where daylight saving time starts at midnight or
// changes the time by half an hour.
type schedule struct {
	minutes  numbers
	hours    numbers
	days     numbers
	months   numbers
	weekdays numbers
}

// numbers is a set of small integers, stored as a bit mask.
type numbers uint64

func (set numbers) has(number int) bool { return set&(1<<number) != 0 }

func parseSchedule(text string) (schedule, error) {
	if strings.Contains(text, "=") {
		return schedule{}, errors.New("set the time zone in the timeZone field, not in the schedule")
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
	// The parser accepts a field that contains only commas, and returns an empty set for it.
	hasEmptyField := min(s.minutes, s.hours, s.days, s.months, s.weekdays) == 0
	if hasEmptyField || s.next(time.Unix(0, 0), time.UTC).IsZero() {
		return schedule{}, fmt.Errorf("%q does not match any date and time", text)
	}
	return s, nil
}

// next returns the first time after the given one that matches the schedule in the zone, or zero if there is none. A
// time that daylight saving time skips never matches. A time that it repeats matches twice.
func (s schedule) next(after time.Time, zone *time.Location) time.Time {
	from := after.Add(time.Nanosecond).In(zone)
	limit := from.AddDate(searchYears, 0, 0)
	// Each iteration searches one period in which the zone's UTC offset is constant.
	for from.Before(limit) {
		_, until := from.ZoneBounds()
		switch {
		case until.IsZero():
			until = limit
		case !until.After(from):
			// On the last day of a leap year, ZoneBounds can return an end time that has already passed.
			until = from.Add(time.Hour)
		}
		fixedZone := time.FixedZone(from.Zone())
		if match := s.firstBetween(from.In(fixedZone), until); !match.IsZero() {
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
