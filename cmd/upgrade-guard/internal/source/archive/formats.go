package archive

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

	"github.com/ulikunitz/xz"
)

const (
	// maxLayers counts layers of packing; a .tar.gz is two.
	maxLayers = 6
	// maxInMemory bounds archives that cannot be streamed and are not files on disk. A zip has its index at its end.
	maxInMemory = 256 << 20

	readBufferBytes = 64 << 10

	// zipEncrypted is the flag of a file that has a password.
	zipEncrypted = 0x1

	// A tar header has the word "ustar" between these offsets.
	tarMagicStart = 257
	tarMagicEnd   = 262
)

// unpacker reads one layer of packing. Stream is a buffered reader of source.
type unpacker func(w *walker, f entry, source io.Reader, stream *bufio.Reader) error

// formatOf goes by content, since downloads get renamed. It returns nil for anything that is not packed.
func formatOf(stream *bufio.Reader) unpacker {
	start, _ := stream.Peek(tarMagicEnd + 1) // A short file is simply not packed.
	switch {
	case bytes.HasPrefix(start, []byte("\x1f\x8b")):
		return decompressor(func(r io.Reader) (io.Reader, error) { return gzip.NewReader(r) })
	case bytes.HasPrefix(start, []byte("\xfd7zXZ\x00")):
		return decompressor(func(r io.Reader) (io.Reader, error) { return xz.NewReader(r) })
	case bytes.HasPrefix(start, []byte("PK\x03\x04")), bytes.HasPrefix(start, []byte("PK\x05\x06")):
		return (*walker).readZip
	case hasTarMagic(start):
		return (*walker).readTar
	case hasUnsupportedMagic(start):
		return (*walker).readUnsupported
	default:
		return nil
	}
}

// hasTarMagic also asks for a zero byte, since text can have the word "ustar" anywhere.
func hasTarMagic(start []byte) bool {
	if len(start) <= tarMagicEnd {
		return false
	}
	return string(start[tarMagicStart:tarMagicEnd]) == "ustar" && bytes.IndexByte(start, 0) >= 0
}

// hasUnsupportedMagic knows zstd, bzip2, 7z and rar.
func hasUnsupportedMagic(start []byte) bool {
	return slices.ContainsFunc([]string{"\x28\xb5\x2f\xfd", "BZh", "7z\xbc\xaf", "Rar!\x1a"}, func(magic string) bool {
		return bytes.HasPrefix(start, []byte(magic))
	})
}

func (w *walker) readArchive(f entry, source io.Reader, stream *bufio.Reader, unpack unpacker) error {
	if f.layers == 0 {
		w.budget = newBudget(f.File, w.Progress)
	}
	f.layers++
	if f.layers > maxLayers {
		return f.Errorf("is nested past the limit of %d layers of archive and compression", maxLayers)
	}
	err := unpack(w, f, source, stream)
	if _, named := errors.AsType[namedError](err); err == nil || named {
		return err
	}
	return f.Errorf("%w", damaged(err))
}

func decompressor(open func(io.Reader) (io.Reader, error)) unpacker {
	return func(w *walker, f entry, _ io.Reader, stream *bufio.Reader) error {
		unpacked, err := open(bufio.NewReaderSize(stream, readBufferBytes))
		if err != nil {
			return err
		}
		metered := &meter{Reader: unpacked, budget: &w.budget}
		f.Size = -1
		f.open = opener(metered)
		f.decompressed = true
		f.Path = withoutCompressionSuffix(f.Path)
		if err := w.read(f); err != nil {
			return err
		}
		// Read to the end, where the checksum is verified. Padding after it shows as a bad header, and does no harm.
		if _, err := io.Copy(io.Discard, metered); !errors.Is(err, gzip.ErrHeader) {
			return err
		}
		return nil
	}
}

func (w *walker) readTar(f entry, _ io.Reader, stream *bufio.Reader) error {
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
		// The size in the header is enough to refuse, before any time is spent on unpacking.
		if err := w.budget.check(header.Size); err != nil {
			return err
		}
		member := f.member(header.Name, header.Size, opener(&meter{Reader: archive}))
		if err := w.read(member); err != nil {
			return err
		}
	}
}

func (w *walker) readZip(f entry, source io.Reader, stream *bufio.Reader) error {
	var content io.ReaderAt
	if onDisk, ok := source.(*os.File); ok && f.Size >= 0 {
		content = onDisk
	} else {
		data, err := io.ReadAll(io.LimitReader(stream, maxInMemory+1))
		if err != nil {
			return err
		}
		if len(data) > maxInMemory {
			return f.Errorf("is a zip past the limit of %d MiB for one that is piped or nested; name the file itself with -f", maxInMemory>>20)
		}
		content = bytes.NewReader(data)
		f.Size = int64(len(data))
	}
	archive, err := zip.NewReader(content, f.Size)
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return err
	}
	for _, member := range archive.File {
		if !member.Mode().IsRegular() {
			continue
		}
		if member.Flags&zipEncrypted != 0 {
			return f.Errorf("has a password; unpack it and name the folder")
		}
		// The declared size can be trusted, since the zip reader refuses to unpack more.
		size := int64(min(member.UncompressedSize64, maxExpansion+1))
		if err := w.budget.spend(size); err != nil {
			return err
		}
		if err := w.read(f.member(member.Name, size, member.Open)); err != nil {
			return err
		}
	}
	return nil
}

// readUnsupported fails, unless the archive merely lies among other files, which may be all that is needed.
func (w *walker) readUnsupported(f entry, _ io.Reader, _ *bufio.Reader) error {
	err := f.Errorf("is packed with zstd, bzip2, 7z or rar; unpack it and name the folder")
	if f.Named || !isUnsupportedName(f.Path) {
		return err
	}
	if f.depth == w.nested.depth { // Each later pass finds it again, so only the first records it.
		w.unsupported = append(w.unsupported, err)
	}
	return nil
}

// member returns a file inside the archive f.
func (f entry) member(path string, size int64, open func() (io.ReadCloser, error)) entry {
	return entry{
		File:   File{Name: f.Name + ": " + path, Path: path, Size: size},
		layers: f.layers,
		depth:  f.depth,
		open:   open,
	}
}

var errDamaged = errors.New("the archive is cut short or damaged")

func damaged(err error) error {
	if errors.Is(err, errDamaged) || errors.Is(err, errExpansion) {
		return err
	}
	return fmt.Errorf("%w (%w)", errDamaged, err)
}
