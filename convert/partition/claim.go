package partition

import (
	"fmt"
	"path"
	"path/filepath"
	"strings"

	"github.com/strata/strata/internal/storage"
)

// A Mode says what becomes of the rows that a folder has.
type Mode string

// The modes.
const (
	Create              Mode = "create" // it must have none
	Overwrite           Mode = "overwrite"
	Append              Mode = "append"
	OverwritePartitions Mode = "overwrite-partitions"
)

// Keeps says whether some of the folder's rows may stay.
func (m Mode) Keeps() bool { return m == Append || m == OverwritePartitions }

// A method is how files come to be published.
type method string

const (
	renamed   method = "rename"   // a folder is written beside the destination, and takes its name
	exchanged method = "exchange" // likewise, and they swap names
	moved     method = "move"     // files are written under other names, moved in, and listed in the manifest
	direct    method = "direct"   // files are written in their places, and listed in the manifest
)

// A Claim is a run's hold on a folder, and what it saw there at the start.
type Claim struct {
	Folder string `json:"folder"`
	Shown  string `json:"shown"` // the folder as the user named it
	Run    string `json:"run"`
	Mode   Mode   `json:"mode"`
	Method method `json:"method"`

	Committed []string `json:"committed,omitempty"` // runs
	Taken     []string `json:"taken,omitempty"`     // the partitions that may stay, where names ignore case

	// Rivals are the runs that had begun and not ended. They may be dead, and nothing tells for sure.
	// This run's commit makes theirs impossible, and only then are their files removed.
	Rivals []string `json:"rivals,omitempty"`
}

const workFolder = "_strata-tmp"

// split parts a name from its folder, which keeps its last separator.
func split(name string) (folder, base string) {
	if storage.IsLocal(name) {
		return filepath.Split(name)
	}
	return path.Split(name)
}

// beside is where runs prepare a whole folder: outside it, since DuckDB's globs look into hidden folders.
func (c Claim) beside() string {
	above, base := split(c.Folder)
	return above + "." + strings.ToValidUTF8(base[:min(len(base), 200)], "") + ".strata-new"
}

func (c Claim) swaps() bool { return c.Method == renamed || c.Method == exchanged }

// work is the run's own folder, which goes when the run ends.
func (c Claim) work() string {
	if c.swaps() {
		return storage.Join(c.beside(), c.Run)
	}
	return storage.Join(c.Folder, workFolder+"/"+c.Run)
}

// fresh is the folder that will take the destination's place.
func (c Claim) fresh() string { return storage.Join(c.work(), "new") }

// staged is where a file lies until the commit.
func (c Claim) staged(name string) string {
	switch c.Method {
	case direct:
		return storage.Join(c.Folder, name)
	case moved:
		return storage.Join(c.work(), path.Base(name)+".tmp")
	}
	return storage.Join(c.fresh(), name)
}

func (c Claim) fail(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", c.Shown, err)
}
