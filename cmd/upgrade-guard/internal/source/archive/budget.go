package archive

import (
	"errors"
	"fmt"
	"io"
	"time"
)

const (
	// An archive may unpack to maxRatio times its size, but always to minExpansion and never past maxExpansion.
	// Logs compress about 20 to 1.
	maxRatio     = 200
	minExpansion = 4 << 30
	maxExpansion = 128 << 30

	progressInterval = 2 * time.Second
)

var errExpansion = errors.New("the archive unpacks past the limit")

// budget bounds what one archive, with all that is nested in it, may unpack to.
type budget struct {
	name         string
	limit, spent int64
	progress     func(archive string, bytes int64)
	reported     time.Time
}

func newBudget(archive File, progress func(archive string, bytes int64)) budget {
	limit := int64(maxExpansion)
	if archive.Size >= 0 {
		limit = min(max(archive.Size*maxRatio, minExpansion), maxExpansion)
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
		return fmt.Errorf("%w of %d GiB for its size; unpack it yourself and name the folder", errExpansion, b.limit>>30)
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

// meter reads from an archive. It reports any error as damage to the archive, and counts the bytes against a budget if it has one.
type meter struct {
	io.Reader
	budget *budget
	// ended is set once a read has found nothing left.
	ended bool
}

func (m *meter) Read(buffer []byte) (int, error) {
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
