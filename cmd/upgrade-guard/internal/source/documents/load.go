package documents

import (
	"errors"
	"fmt"
	"io"
	"runtime/debug"
)

const (
	// MaxBytes is the limit for one file. It is over three times the indented JSON of 5,000 nodes.
	MaxBytes   = 512 << 20
	chunkBytes = 1 << 20
	// chunksPerRelease is how many chunks are copied before their memory is given back.
	chunksPerRelease = 64
)

var errTooLarge = fmt.Errorf("is larger than the limit of %d MiB for one file", MaxBytes>>20)

// Load reads a whole file into about its own size in memory. Size is negative if it is not known.
func Load(content io.Reader, size int64) ([]byte, error) {
	if size > MaxBytes {
		return nil, errTooLarge
	}
	// A buffer that doubles would take four times the size of a pipe's content, so that is read in chunks.
	var chunks [][]byte
	total := 0
	chunkSize := max(size+1, 512) // One byte more than the size lets the first chunk find the end.
	for {
		chunk := make([]byte, chunkSize)
		n, err := Fill(content, chunk)
		if err != nil {
			return nil, err
		}
		total += n
		if total > MaxBytes {
			return nil, errTooLarge
		}
		chunks = append(chunks, chunk[:n])
		if n < len(chunk) {
			return join(chunks, total), nil
		}
		chunkSize = min(2*chunkSize, chunkBytes)
	}
}

// join copies chunks into one slice, and frees them as it goes.
func join(chunks [][]byte, total int) []byte {
	if len(chunks) == 1 {
		return chunks[0]
	}
	data := make([]byte, 0, total)
	for i := range chunks {
		data = append(data, chunks[i]...)
		chunks[i] = nil
		if (i+1)%chunksPerRelease == 0 {
			debug.FreeOSMemory()
		}
	}
	return data
}

// Fill is io.ReadFull, except that it does not mistake a stream that was cut short for one that ended.
func Fill(r io.Reader, buffer []byte) (int, error) {
	n := 0
	for n < len(buffer) {
		read, err := r.Read(buffer[n:])
		n += read
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return n, err
		}
	}
	return n, nil
}
