package archive

import (
	"archive/tar"
	"bytes"
	"io"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type zeros struct{}

func (zeros) Read(buffer []byte) (int, error) {
	clear(buffer)
	return len(buffer), nil
}

func TestALargeArchiveInAPipeFailsOnlyIfItIsNeeded(t *testing.T) {
	var header bytes.Buffer
	require.NoError(t, tar.NewWriter(&header).WriteHeader(&tar.Header{Name: "inner.tar", Size: maxInMemory + 1}))
	// The zeros are the content of the inner archive, followed by the end marker of the outer archive.
	stdin := io.MultiReader(&header, io.LimitReader(zeros{}, maxInMemory+4096))
	walker := NewWalker([]string{"-"}, Options{Stdin: stdin}, func(string) bool { return true })
	nextErrors := func() (errs []error) {
		for _, err := range walker.NextLevel() {
			errs = append(errs, err)
		}
		return errs
	}

	assert.Empty(t, nextErrors())
	assert.Equal(t, []string{"standard input: inner.tar"}, walker.Unopened())
	errs := nextErrors()
	require.Len(t, errs, 1)
	assert.ErrorIs(t, errs[0], errNestedInPipe)
}
