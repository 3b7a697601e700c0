package archive

import (
	"path"
	"slices"
	"strings"
)

func isArchiveName(file string) bool {
	return hasSuffix(file, ".tar", ".tar.gz", ".tgz", ".tar.xz", ".txz", ".zip") || isUnsupportedName(file)
}

func isUnsupportedName(file string) bool {
	return hasSuffix(file, ".zst", ".zstd", ".tzst", ".bz2", ".tbz", ".tbz2", ".7z", ".rar")
}

func withoutCompressionSuffix(file string) string {
	if hasSuffix(file, ".gz", ".xz") {
		return strings.TrimSuffix(file, path.Ext(file))
	}
	return file
}

func hasSuffix(file string, suffixes ...string) bool {
	file = strings.ToLower(file)
	return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(file, suffix) })
}
