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
	// maxLayers limits the archive and compression formats around a file. A .tar.gz has two.
	maxLayers = 6
	// maxInMemory limits the archives that must be buffered. A zip file cannot be streamed, because its index is at its end.
	maxInMemory = 256 << 20

	readBufferBytes = 64 << 10

	// zipEncrypted is the header flag of a password-protected file.
	zipEncrypted = 0x1

	// A tar header has the word "ustar" between these offsets.
	tarMagicStart = 257
	tarMagicEnd   = 262
)

// unpacker reads one archive or compression format. The stream is a buffered reader of the source.
type unpacker func(w *Walker, f entry, source io.Reader, stream *bufio.Reader) error

// formatOf detects the format from the content, because downloads are often renamed. It returns nil for a plain file.
func formatOf(stream *bufio.Reader) unpacker {
	start, _ := stream.Peek(tarMagicEnd + 1) // A file that is too short for a format does not match it.
	switch {
	case bytes.HasPrefix(start, []byte("\x1f\x8b")):
		return decompressor(func(r io.Reader) (io.Reader, error) { return gzip.NewReader(r) })
	case bytes.HasPrefix(start, []byte("\xfd7zXZ\x00")):
		return decompressor(func(r io.Reader) (io.Reader, error) { return xz.NewReader(r) })
	case bytes.HasPrefix(start, []byte("PK\x03\x04")), bytes.HasPrefix(start, []byte("PK\x05\x06")):
		return (*Walker).readZip
	case hasTarMagic(start):
		return (*Walker).readTar
	case hasUnsupportedMagic(start):
		return (*Walker).readUnsupported
	default:
		return nil
	}
}

// hasTarMagic also requires a zero byte, because a text file can have the word "ustar" anywhere.
func hasTarMagic(start []byte) bool {
	if len(start) <= tarMagicEnd {
		return false
	}
	return string(start[tarMagicStart:tarMagicEnd]) == "ustar" && bytes.IndexByte(start, 0) >= 0
}

// hasUnsupportedMagic recognizes zstd, bzip2, 7z and rar.
func hasUnsupportedMagic(start []byte) bool {
	return slices.ContainsFunc([]string{"\x28\xb5\x2f\xfd", "BZh", "7z\xbc\xaf", "Rar!\x1a"}, func(magic string) bool {
		return bytes.HasPrefix(start, []byte(magic))
	})
}

func (w *Walker) readArchive(f entry, source io.Reader, stream *bufio.Reader, unpack unpacker) error {
	if f.layers == 0 {
		w.budget = newBudget(f.File, w.options.Progress)
	}
	f.layers++
	if f.layers > maxLayers {
		return f.Errorf("the file is nested deeper than the limit of %d layers of archives and compression", maxLayers)
	}
	err := unpack(w, f, source, stream)
	if _, named := errors.AsType[fileError](err); err == nil || named {
		return err
	}
	return f.Errorf("%w", damaged(err))
}

func decompressor(open func(io.Reader) (io.Reader, error)) unpacker {
	return func(w *Walker, f entry, _ io.Reader, stream *bufio.Reader) error {
		unpacked, err := open(bufio.NewReaderSize(stream, readBufferBytes))
		if err != nil {
			return err
		}
		metered := &meteredReader{Reader: unpacked, budget: &w.budget}
		f.Size = -1
		f.open = opener(metered)
		f.decompressed = true
		f.Path = withoutCompressionSuffix(f.Path)
		if err := w.read(f); err != nil {
			return err
		}
		// Read to the end, where the checksum is verified. Padding after the checksum is reported as an invalid header, and is harmless.
		if _, err := io.Copy(io.Discard, metered); !errors.Is(err, gzip.ErrHeader) {
			return err
		}
		return nil
	}
}

func (w *Walker) readTar(f entry, _ io.Reader, stream *bufio.Reader) error {
	input := &meteredReader{Reader: stream}
	archive := tar.NewReader(input)
	for {
		header, err := archive.Next()
		switch {
		case errors.Is(err, io.EOF) && input.ended: // A complete tar file has an end marker before its stream ends.
			return io.ErrUnexpectedEOF
		case errors.Is(err, io.EOF):
			return nil
		case err != nil && !errors.Is(err, tar.ErrInsecurePath): // An insecure path is harmless, because nothing is written to disk.
			return err
		case header.Typeflag != tar.TypeReg:
			continue
		}
		// Check the size in the header first, so that no time is spent unpacking a file that is too large.
		if err := w.budget.check(header.Size); err != nil {
			return err
		}
		member := f.member(header.Name, header.Size, opener(&meteredReader{Reader: archive}))
		if err := w.read(member); err != nil {
			return err
		}
	}
}

func (w *Walker) readZip(f entry, source io.Reader, stream *bufio.Reader) error {
	var content io.ReaderAt
	if onDisk, ok := source.(*os.File); ok && f.Size >= 0 {
		content = onDisk
	} else {
		data, err := io.ReadAll(io.LimitReader(stream, maxInMemory+1))
		if err != nil {
			return err
		}
		if len(data) > maxInMemory {
			return f.Errorf("the zip file is larger than the limit of %d MiB for a piped or nested zip file; save it to disk and pass it with -f", maxInMemory>>20)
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
			return f.Errorf("the archive is password-protected; unpack it and use the resulting folder")
		}
		// The declared size can be trusted, because the zip reader refuses to unpack more.
		size := int64(min(member.UncompressedSize64, maxUnpackLimit+1))
		if err := w.budget.spend(size); err != nil {
			return err
		}
		if err := w.read(f.member(member.Name, size, member.Open)); err != nil {
			return err
		}
	}
	return nil
}

// readUnsupported returns an error, except for a nested archive. The files next to a nested archive may have all the data that is needed.
func (w *Walker) readUnsupported(f entry, _ io.Reader, _ *bufio.Reader) error {
	err := f.Errorf("zstd, bzip2, 7z and rar archives are not supported; unpack the archive and use the resulting folder")
	if f.Explicit || !isUnsupportedName(f.Path) {
		return err
	}
	if f.level == w.level { // Every later level finds the archive again, so record it only once.
		w.Unsupported = append(w.Unsupported, err)
	}
	return nil
}

// member returns a file inside the archive f.
func (f entry) member(path string, size int64, open func() (io.ReadCloser, error)) entry {
	return entry{
		File:   File{Name: f.Name + ": " + path, Path: path, Size: size},
		layers: f.layers,
		level:  f.level,
		open:   open,
	}
}

var errDamaged = errors.New("the archive is truncated or damaged")

func damaged(err error) error {
	if errors.Is(err, errDamaged) || errors.Is(err, errUnpackLimit) {
		return err
	}
	return fmt.Errorf("%w (%w)", errDamaged, err)
}
