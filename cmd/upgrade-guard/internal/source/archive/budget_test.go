package archive

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestProgressIsReportedOnlyNowAndThen(t *testing.T) {
	var reports []int64
	b := budget{limit: 100, progress: func(_ string, bytes int64) { reports = append(reports, bytes) }, reported: time.Now().Add(time.Hour)}
	require.NoError(t, b.spend(10))
	b.reported = time.Now().Add(-progressInterval)
	require.NoError(t, b.spend(20))
	assert.Equal(t, []int64{30}, reports)
}
