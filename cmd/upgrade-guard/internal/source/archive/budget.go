package archive

import (
	"errors"
	"fmt"
	"io"
	"time"
)

const (
	// An archive may unpack to maxRatio times its own size. That limit is at least minUnpackLimit and at most maxUnpackLimit.
	// For comparison, logs compress about 20 to 1.
	maxRatio       = 200
	minUnpackLimit = 4 << 30
	maxUnpackLimit = 128 << 30

	progressInterval = 2 * time.Second
)

var errUnpackLimit = errors.New("the unpacked archive is larger than the limit")

// budget limits the unpacked size of one archive, including the archives nested in it.
type budget struct {
	name         string
	limit, spent int64
	progress     func(archive string, bytes int64)
	reported     time.Time
}

func newBudget(archive File, progress func(archive string, bytes int64)) budget {
	limit := int64(maxUnpackLimit)
	if archive.Size >= 0 {
		limit = min(max(archive.Size*maxRatio, minUnpackLimit), maxUnpackLimit)
	}
	return budget{
		name:     archive.Name,
		limit:    limit,
		progress: progress,
		reported: time.Now(),
	}
}

func (b *budget) check(bytes int64) error {
	if bytes > b.limit-b.spent {
		return fmt.Errorf("%w of %d GiB for an archive of this size; unpack it yourself and use the resulting folder", errUnpackLimit, b.limit>>30)
	}
	return nil
}

func (b *budget) spend(bytes int64) error {
	if err := b.check(bytes); err != nil {
		return err
	}
	b.spent += bytes
	if b.progress != nil && time.Since(b.reported) >= progressInterval {
		b.progress(b.name, b.spent)
		b.reported = time.Now()
	}
	return nil
}

// meteredReader reads from an archive. It reports every error as damage to the archive. If it has a budget, it counts the bytes against the budget.
type meteredReader struct {
	io.Reader
	budget *budget
	// ended is set after a read has reached the end and returned no data.
	ended bool
}

func (m *meteredReader) Read(buffer []byte) (int, error) {
	n, err := m.Reader.Read(buffer)
	if errors.Is(err, io.EOF) {
		m.ended = n == 0
	} else if err != nil {
		return n, damaged(err)
	}
	if m.budget != nil {
		if err := m.budget.spend(int64(n)); err != nil {
			return n, err
		}
	}
	return n, err
}
