package view

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestPausesGrowOnlyWhileBuildingIsCostly(t *testing.T) {
	var p pacer
	now := time.Now()
	pauseAfter := func(builds int, each time.Duration) (pause time.Duration) {
		for range builds {
			now = now.Add(pause + each)
			pause = p.pauseAfter(each, now)
		}
		return pause
	}
	assert.Equal(t, minBuildPause, pauseAfter(1000, time.Millisecond))
	assert.Equal(t, minBuildPause, pauseAfter(10, 50*time.Millisecond))
	assert.Equal(t, 190*time.Millisecond, pauseAfter(1000, 10*time.Millisecond))
	assert.Equal(t, maxBuildPause, pauseAfter(1000, time.Second))
	assert.Equal(t, minBuildPause, pauseAfter(10, time.Millisecond))
}
