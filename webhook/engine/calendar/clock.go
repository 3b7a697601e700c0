package calendar

import "time"

// Clock answers questions about one fixed point in time, and records the earliest time at which any of its answers will
// change. Callers use that time to know how long they can cache a result.
type Clock struct {
	Now time.Time
	// Expires is the earliest time at which an answer will change. It is zero if no answer so far will ever change.
	Expires time.Time
}

// HasPassed reports whether Now is at or after the given time.
func (c *Clock) HasPassed(moment time.Time) bool {
	if !c.Now.Before(moment) {
		return true
	}
	c.ExpireAt(moment)
	return false
}

// HasLasted reports whether at least period has passed since the given time. It returns false if since is zero, which
// means unknown.
func (c *Clock) HasLasted(since time.Time, period time.Duration) bool {
	return !since.IsZero() && c.HasPassed(since.Add(period))
}

// ExpireAt sets Expires to the given time, unless Expires is already earlier. It ignores the zero time.
func (c *Clock) ExpireAt(moment time.Time) {
	if !moment.IsZero() && (c.Expires.IsZero() || moment.Before(c.Expires)) {
		c.Expires = moment
	}
}

// HasExpired reports whether now is at or after expires. A zero expires means that the result never expires.
func HasExpired(expires, now time.Time) bool { return !expires.IsZero() && !now.Before(expires) }
