package graphs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// folder holds CHANNEL.json, or ARCH-CHANNEL.json as oc-mirror saves them.
type folder string

func newFolder(path string) (folder, error) {
	info, err := os.Stat(path)
	if err == nil && !info.IsDir() {
		err = fmt.Errorf("%s is a file; give the folder that holds a file for each channel", path)
	}
	return folder(path), err
}

func (f folder) String() string { return string(f) }

func (f folder) open(_ context.Context, channel, architecture string) (io.ReadCloser, string, error) {
	names := []string{architecture + "-" + channel + ".json", channel + ".json"}
	if filepath.Base(names[0]) != names[0] {
		return nil, "", fmt.Errorf("the cluster's channel, %q, cannot be the name of a file", channel)
	}
	for _, name := range names {
		path := filepath.Join(string(f), name)
		file, err := os.Open(path)
		if !errors.Is(err, fs.ErrNotExist) {
			return file, path, err
		}
	}
	return nil, "", absence(fmt.Sprintf("%s has no graph of channel %s: neither %s nor %s is there", f, channel, names[1], names[0]))
}
