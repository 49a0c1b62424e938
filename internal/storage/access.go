package storage

import (
	"context"
	"errors"
	"io/fs"
	"math/bits"
	"os"

	"github.com/colinmarc/hdfs/v2"
)

// inherit is Inherit for any store that can look at a file, and make one like another.
func inherit(names, models []string, stat func(string) (fs.FileInfo, error), makeLike func(string, fs.FileInfo) error) error {
	openness := func(info fs.FileInfo) int { return bits.OnesCount32(uint32(info.Mode() & 0o077)) }
	var model fs.FileInfo
	for _, name := range models {
		switch info, err := stat(name); {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			return Cause(err)
		case model == nil || openness(info) < openness(model):
			model = info
		}
	}
	if model == nil {
		return nil
	}
	for _, name := range names {
		if err := makeLike(name, model); err != nil {
			return err
		}
	}
	return nil
}

func (local) Inherit(_ context.Context, names, models []string) error {
	return inherit(names, models, os.Stat, makeLike)
}

func (local) MakeFolderLike(_ context.Context, folder, model string) error {
	old, err := os.Stat(model)
	if err == nil {
		err = os.Mkdir(folder, 0o700)
	}
	if err != nil {
		return Cause(err)
	}
	return makeLike(folder, old)
}

// makeLike leaves the owner able to write, since the file or folder is not finished.
func makeLike(name string, model fs.FileInfo) error {
	handle, err := os.Open(name)
	if err != nil {
		return Cause(err)
	}
	defer handle.Close() //nolint:errcheck // nothing was written
	inheritAccess(handle, model)
	if now, err := handle.Stat(); err == nil {
		_ = handle.Chmod(now.Mode() | 0o600 | model.Mode()&(fs.ModeSetgid|fs.ModeSticky)) // failing gives nobody more access
	}
	return nil
}

func (c *cluster) Inherit(ctx context.Context, names, models []string) error {
	return inherit(names, models,
		func(name string) (fs.FileInfo, error) { return c.stat(ctx, hdfsPath(name)) },
		func(name string, model fs.FileInfo) error { return c.makeLike(ctx, hdfsPath(name), model) })
}

// makeLike gives a file the group and mode of another, as far as this user may.
func (c *cluster) makeLike(ctx context.Context, file string, model fs.FileInfo) error {
	mode := model.Mode().Perm()
	if c.client.Chown(file, "", model.(*hdfs.FileInfo).OwnerGroup()) != nil {
		mode &^= 0o070 // they were meant for another group
	}
	return c.do(ctx, func() error { return c.client.Chmod(file, mode) })
}
