package calendar

import "time"

// Clock stands still at one moment, and remembers when the first of the answers that it gave will stop being true.
// That tells how long a result that depends on the time can be kept.
type Clock struct {
	Now time.Time
	// Expires is zero while every answer so far holds for ever.
	Expires time.Time
}

// HasPassed reports whether a moment has come.
func (c *Clock) HasPassed(moment time.Time) bool {
	if !c.Now.Before(moment) {
		return true
	}
	c.ExpireAt(moment)
	return false
}

// HasLasted reports whether a state has held for the period. One whose start is not known has not.
func (c *Clock) HasLasted(since time.Time, period time.Duration) bool {
	return !since.IsZero() && c.HasPassed(since.Add(period))
}

// ExpireAt brings Expires forward to a moment. The zero time changes nothing.
func (c *Clock) ExpireAt(moment time.Time) {
	if moment.IsZero() {
		return
	}
	if c.Expires.IsZero() || moment.Before(c.Expires) {
		c.Expires = moment
	}
}

// HasExpired reports whether a result with that Expires is out of date at now.
func HasExpired(expires, now time.Time) bool { return !expires.IsZero() && !now.Before(expires) }
