package dump

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/ulikunitz/xz"
)

const (
	// maxDepth counts layers of packing; a .tar.gz is two.
	maxDepth = 6
	// An archive may unpack to maxRatio times its size, but always to minExpansion and never past maxExpansion.
	// Logs compress about 20 to 1.
	maxRatio     = 200
	minExpansion = 4 << 30
	maxExpansion = 128 << 30
	// maxInMemory bounds archives that cannot be streamed and are not files on disk. A zip has its index at its end.
	maxInMemory = 256 << 20

	zipEncrypted = 0x1

	progressInterval = 2 * time.Second
)

// unpacker reads one layer of packing. Source is what stream buffers.
type unpacker func(r *reader, f file, source io.Reader, stream *bufio.Reader) error

// formatOf goes by content, since downloads get renamed. It returns nil for anything that is not packed.
func formatOf(stream *bufio.Reader) unpacker {
	const tarMagicAt = 257
	switch start, _ := stream.Peek(tarMagicAt + 6); {
	case bytes.HasPrefix(start, []byte("\x1f\x8b")):
		return decompressor(func(r io.Reader) (io.Reader, error) { return gzip.NewReader(r) })
	case bytes.HasPrefix(start, []byte("\xfd7zXZ\x00")):
		return decompressor(func(r io.Reader) (io.Reader, error) { return xz.NewReader(r) })
	case bytes.HasPrefix(start, []byte("PK\x03\x04")), bytes.HasPrefix(start, []byte("PK\x05\x06")):
		return (*reader).readZip
	case len(start) == tarMagicAt+6 && string(start[tarMagicAt:tarMagicAt+5]) == "ustar" && bytes.IndexByte(start, 0) >= 0:
		return (*reader).readTar
	case unsupported(start):
		return func(_ *reader, f file, _ io.Reader, _ *bufio.Reader) error {
			return f.errorf("is packed with zstd, bzip2, 7z or rar; unpack it and name the folder")
		}
	default:
		return nil
	}
}

func unsupported(start []byte) bool {
	return slices.ContainsFunc([]string{"\x28\xb5\x2f\xfd", "BZh", "7z\xbc\xaf", "Rar!\x1a"}, func(magic string) bool {
		return bytes.HasPrefix(start, []byte(magic))
	})
}

func (r *reader) readArchive(f file, source io.Reader, stream *bufio.Reader, unpack unpacker) error {
	if f.depth == 0 {
		r.budget = budget{name: f.name, limit: maxExpansion, progress: r.Progress, reported: time.Now()}
		if f.size >= 0 {
			r.budget.limit = min(max(f.size*maxRatio, minExpansion), maxExpansion)
		}
	}
	if f.depth++; f.depth > maxDepth {
		return f.errorf("is nested past the limit of %d layers of archive and compression", maxDepth)
	}
	err := unpack(r, f, source, stream)
	if _, located := errors.AsType[locatedError](err); err == nil || located {
		return err
	}
	return f.errorf("%w", damaged(err))
}

func decompressor(open func(io.Reader) (io.Reader, error)) unpacker {
	return func(r *reader, f file, _ io.Reader, stream *bufio.Reader) error {
		unpacked, err := open(stream)
		if err != nil {
			return err
		}
		metered := &meter{Reader: unpacked, budget: &r.budget}
		f.size, f.open = -1, opener(metered)
		f.path = uncompressed(f.path)
		if err := r.readFile(f); err != nil {
			return err
		}
		// The checksum is at the end. A bad header after it is only padding.
		if _, err := io.Copy(io.Discard, metered); !errors.Is(err, gzip.ErrHeader) {
			return err
		}
		return nil
	}
}

func (r *reader) readTar(f file, _ io.Reader, stream *bufio.Reader) error {
	input := &meter{Reader: stream}
	archive := tar.NewReader(input)
	for {
		header, err := archive.Next()
		switch {
		case errors.Is(err, io.EOF) && input.ended: // A whole archive has an end marker before the end of its stream.
			return io.ErrUnexpectedEOF
		case errors.Is(err, io.EOF):
			return nil
		case err != nil && !errors.Is(err, tar.ErrInsecurePath): // No path is ever written to.
			return err
		case header.Typeflag != tar.TypeReg:
			continue
		}
		// Refuse on the header's word, before the time is spent.
		if err := r.budget.check(header.Size); err != nil {
			return err
		}
		if err := r.readFile(f.entry(header.Name, header.Size, opener(&meter{Reader: archive}))); err != nil {
			return err
		}
	}
}

func (r *reader) readZip(f file, source io.Reader, stream *bufio.Reader) error {
	var content io.ReaderAt
	if onDisk, ok := source.(*os.File); ok && f.size >= 0 {
		content = onDisk
	} else {
		data, err := io.ReadAll(io.LimitReader(stream, maxInMemory+1))
		if err != nil {
			return err
		} else if len(data) > maxInMemory {
			return f.errorf("is a zip past the limit of %d MiB for one that is piped or nested; name the file itself with -f", maxInMemory>>20)
		}
		content, f.size = bytes.NewReader(data), int64(len(data))
	}
	archive, err := zip.NewReader(content, f.size)
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return err
	}
	for _, entry := range archive.File {
		if !entry.Mode().IsRegular() {
			continue
		}
		if entry.Flags&zipEncrypted != 0 {
			return f.errorf("has a password; unpack it and name the folder")
		}
		// The zip reader holds an entry to the size that it declares.
		size := int64(min(entry.UncompressedSize64, maxExpansion+1))
		if err := r.budget.spend(size); err != nil {
			return err
		}
		if err := r.readFile(f.entry(entry.Name, size, entry.Open)); err != nil {
			return err
		}
	}
	return nil
}

func (f file) entry(path string, size int64, open func() (io.ReadCloser, error)) file {
	return file{name: f.name + ": " + path, path: path, size: size, depth: f.depth, level: f.level, open: open}
}

var errDamaged = errors.New("the archive is cut short or damaged")

func damaged(err error) error {
	if errors.Is(err, errDamaged) || errors.Is(err, errExpansion) {
		return err
	}
	return fmt.Errorf("%w (%w)", errDamaged, err)
}
