package main

import (
	"encoding/json"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
)

func TestTheCommandThatAcceptsRisksPlansTheSameCluster(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.Mkdir("graphs", 0o700))
	Train().SaveIn("graphs")
	c := New("4.16.9", Platform, Channel("eus-4.16"), Train().Publish)
	require.NoError(t, os.WriteFile("east.json", JSON(c.List()), 0o600))

	stdout, _, code := invoke(t, c, "upgrade-guard plan --to 4.21 --graph graphs -o json "+
		"-f east.json --kubeconfig logins --context east --token hunter2 --allow-missing blocked-drain")
	require.Equal(t, 1, code)
	var report struct{ Closed struct{ Command string } }
	require.NoError(t, json.Unmarshal([]byte(stdout), &report))
	assert.Equal(t, "upgrade-guard plan --to 4.21 --kubeconfig logins --context east -f east.json --allow-missing blocked-drain "+
		"--graph graphs --accept-risk NodesHang", report.Closed.Command)

	stdout, stderr, code := invoke(t, c, report.Closed.Command)
	assert.Equal(t, 0, code, stderr)
	assert.Contains(t, stdout, "accepted risks: NodesHang")
}
