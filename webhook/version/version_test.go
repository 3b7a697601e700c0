package version

import (
	"runtime/debug"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestCommitIn(t *testing.T) {
	revision := debug.BuildSetting{Key: "vcs.revision", Value: "0123456789abcdef0123456789abcdef01234567"}
	for name, c := range map[string]struct {
		info debug.BuildInfo
		want string
	}{
		"a clean clone":       {debug.BuildInfo{Settings: []debug.BuildSetting{revision, {Key: "vcs.modified", Value: "false"}}}, "0123456789ab"},
		"a changed clone":     {debug.BuildInfo{Settings: []debug.BuildSetting{revision, {Key: "vcs.modified", Value: "true"}}}, "0123456789ab-dirty"},
		"a downloaded module": {debug.BuildInfo{Main: debug.Module{Version: "v0.0.0-20270101060000-0123456789ab"}}, "0123456789ab"},
		"no Git data":         {debug.BuildInfo{Main: debug.Module{Version: "(devel)"}}, ""},
	} {
		t.Run(name, func(t *testing.T) { assert.Equal(t, c.want, commitIn(&c.info)) })
	}
}
