package view

import "time"

const (
	minBuildPause = 50 * time.Millisecond
	maxBuildPause = 400 * time.Millisecond
	// buildShare limits the time that is spent on building snapshots to one part in buildShare.
	buildShare = 20
	// buildBurst is how much time may be spent on building before that limit applies.
	buildBurst = time.Second
)

// pacer decides how long to pause between snapshots. Occasional changes take effect quickly. If a very large namespace
// changes all the time, the pauses grow, so that building uses only a small share of a CPU.
type pacer struct {
	// spent is the time of recent builds, as of the time at. It decreases by one part in buildShare of the time that passes.
	spent time.Duration
	at    time.Time
}

func (p *pacer) pauseAfter(build time.Duration, now time.Time) time.Duration {
	p.spent = max(p.spent-now.Sub(p.at)/buildShare, 0) + build
	p.spent = min(p.spent, buildBurst+maxBuildPause/buildShare)
	p.at = now
	return max((p.spent-buildBurst)*buildShare, minBuildPause)
}
