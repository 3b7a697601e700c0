package main

import (
	"runtime/debug"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTheSoftMemoryLimitFollowsTheContainer(t *testing.T) {
	const untouched = 1 << 40
	for name, c := range map[string]struct {
		container, own string
		want           int64
		fails          bool
	}{
		"a limit":          {container: "3221225472", want: 2 << 30},
		"no limit":         {want: untouched},
		"GOMEMLIMIT wins":  {container: "3221225472", own: "1GiB", want: untouched},
		"not a byte count": {container: "384Mi", want: untouched, fails: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("CONTAINER_MEMORY_LIMIT", c.container)
			t.Setenv("GOMEMLIMIT", c.own)
			before := debug.SetMemoryLimit(untouched)
			err := setSoftMemoryLimit()
			assert.Equal(t, c.want, debug.SetMemoryLimit(before))
			assert.Equal(t, c.fails, err != nil)
		})
	}
}
