package graphs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// folder is a directory of update graphs. Each file is named CHANNEL.json, or ARCH-CHANNEL.json as oc-mirror saves it.
type folder string

func newFolder(path string) (folder, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil && strings.Contains(path, "@"): // The error would show the password of a URL that lacks its scheme.
		err = errors.New("the value is neither a folder nor a URL that starts with https:// or http://")
	case err == nil && !info.IsDir():
		err = fmt.Errorf("%s is a file. Specify the directory that contains one graph file for each channel", path)
	}
	return folder(path), err
}

func (f folder) String() string { return string(f) }

func (f folder) open(_ context.Context, channel, architecture string) (io.ReadCloser, string, error) {
	names := []string{architecture + "-" + channel + ".json", channel + ".json"}
	if filepath.Base(names[0]) != names[0] {
		return nil, "", fmt.Errorf("the cluster's channel, %q, is not a valid file name", channel)
	}
	for _, name := range names {
		path := filepath.Join(string(f), name)
		file, err := os.Open(path)
		if !errors.Is(err, fs.ErrNotExist) {
			return file, path, err
		}
	}
	return nil, "", notFoundError(fmt.Sprintf("%s has no update graph for channel %s: neither %s nor %s exists", f, channel, names[1], names[0]))
}
