package dump

import (
	"errors"
	"fmt"
	"io"
	"runtime/debug"
)

const (
	// maxFileBytes is over three times the indented JSON of 5,000 nodes.
	maxFileBytes = 512 << 20
	chunkBytes   = 1 << 20
	// chunksPerRelease is how many chunks are copied before their memory is given back.
	chunksPerRelease = 64
)

var errTooLarge = fmt.Errorf("is larger than the limit of %d MiB for one file", maxFileBytes>>20)

// load reads a whole file into about its own size in memory. Size is negative if it is not known.
func load(content io.Reader, size int64) ([]byte, error) {
	if size > maxFileBytes {
		return nil, errTooLarge
	}
	// A buffer that doubles would take four times the size of a pipe's content, so that is read in chunks.
	var chunks [][]byte
	total := 0
	for next := max(size+1, 512); ; next = min(2*next, chunkBytes) {
		chunk := make([]byte, next)
		n, err := fill(content, chunk)
		if err != nil {
			return nil, err
		}
		if total += n; total > maxFileBytes {
			return nil, errTooLarge
		}
		if chunks = append(chunks, chunk[:n]); n < len(chunk) {
			break
		}
	}
	if len(chunks) == 1 {
		return chunks[0], nil
	}
	data := make([]byte, 0, total)
	for i := range chunks {
		data, chunks[i] = append(data, chunks[i]...), nil
		if (i+1)%chunksPerRelease == 0 {
			debug.FreeOSMemory()
		}
	}
	return data, nil
}

// fill is io.ReadFull, except that it does not mistake a stream that was cut short for one that ended.
func fill(r io.Reader, buffer []byte) (int, error) {
	n := 0
	for n < len(buffer) {
		read, err := r.Read(buffer[n:])
		if n += read; errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return n, err
		}
	}
	return n, nil
}
