package storage

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	mathrand "math/rand/v2"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/strata/strata/internal/storage/driver"
	"github.com/strata/strata/internal/storage/local"
	"github.com/strata/strata/internal/storage/remote"
)

// The tests in this file are the contract: every store must pass them.

// The sizes at which package remote changes how it reads.
const headSize, smallFile = 16 << 10, 128 << 10

// testStores gives a place in each store that can be written. .ci/services.sh sets the variables.
var testStores = map[string]func(*testing.T) string{
	"local":      (*testing.T).TempDir,
	"fake S3":    func(t *testing.T) string { return newFakeS3(t).url },
	"S3":         func(*testing.T) string { return os.Getenv("STRATA_TEST_S3") },
	"fake GCS":   func(t *testing.T) string { return newFakeGCS(t).url },
	"fake Azure": func(t *testing.T) string { return newFakeAzure(t).url },
	"GCS":        func(*testing.T) string { return os.Getenv("STRATA_TEST_GCS") },
	"Azure":      func(*testing.T) string { return os.Getenv("STRATA_TEST_AZURE") },
	"HDFS":       func(*testing.T) string { return os.Getenv("STRATA_TEST_HDFS") },
}

// onEveryStore runs a test in an empty folder of each.
func onEveryStore(t *testing.T, test func(t *testing.T, store Store, folder string)) {
	for name, place := range testStores {
		t.Run(name, func(t *testing.T) {
			root := place(t)
			if root == "" {
				t.Skip("no server is named")
			}
			store, folder := must(For(root))(t), Join(root, rand.Text())
			must(0, store.MakeFolder(t.Context(), folder))(t)
			test(t, store, folder)
		})
	}
}

// putBelow makes the folders that a file needs, and the file.
func putBelow(t *testing.T, folder, below string) {
	t.Helper()
	name := Join(folder, below)
	above, _ := Parent(name)
	must(0, must(For(name))(t).MakeFolder(t.Context(), above))(t)
	must(0, put(t.Context(), name, []byte(below), false))(t)
}

// testReading is the part of the contract that also binds a store that cannot be written.
func testReading(t *testing.T, name string, want []byte) {
	t.Helper()
	expectBytes(t, name, want)
	store := must(For(name))(t)
	if got, version, err := store.Load(t.Context(), name); err != nil || version == "" || !bytes.Equal(got, want) {
		t.Errorf("loading %d bytes gave %d, the version %q and %v", len(want), len(got), version, err)
	}
	object := must(store.Open(t.Context(), name))(t)
	half := len(want) / 2
	got := make([]byte, len(want)+1)
	if n, err := object.ReadAt(got, int64(half)); !errors.Is(err, io.EOF) || !bytes.Equal(got[:n], want[half:]) {
		t.Errorf("reading past the end of %d bytes gave %d and %v", len(want), n, err)
	}
	must(0, object.Close())(t)
	if _, err := store.Open(t.Context(), name+"-missing"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("opening what is not there: %v", err)
	}
}

func noise(n int) []byte {
	data := make([]byte, n)
	_, _ = mathrand.NewChaCha8([32]byte{byte(n)}).Read(data)
	return data
}

func put(ctx context.Context, name string, data []byte, overwrite bool) error {
	out, err := Create(ctx, name, overwrite)
	if err != nil {
		return err
	}
	defer out.Abort()
	if _, err := out.Write(data); err != nil {
		return err
	}
	return out.Commit()
}

func readAll(object Object) ([]byte, error) {
	return io.ReadAll(io.NewSectionReader(object, 0, object.Size()))
}

func expectBytes(t *testing.T, name string, want []byte) {
	t.Helper()
	object := must(Open(t.Context(), name))(t)
	if got := must(readAll(object))(t); !bytes.Equal(got, want) {
		t.Errorf("%s has %d bytes that are not the %d expected", name, len(got), len(want))
	}
	must(0, object.Close())(t)
}

func paths(t *testing.T, store Store, folder string) (found []string) {
	files, err := store.Walk(t.Context(), folder)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		t.Fatal(err)
	}
	for _, file := range files {
		found = append(found, file.Path)
	}
	return found
}

func TestFilesReadBack(t *testing.T) {
	onEveryStore(t, func(t *testing.T, _ Store, folder string) {
		name := Join(folder, "a b+c%2F=é&#?.bin")
		for _, size := range []int{0, 1, headSize, headSize + 1, smallFile + 1, remote.FirstPartSize, 2*remote.FirstPartSize + 7} {
			must(0, put(t.Context(), name, noise(size), true))(t)
			testReading(t, name, noise(size))
		}
	})
	t.Run("HTTP", func(t *testing.T) {
		folder := t.TempDir()
		address := serveWeb(t, http.FileServer(http.Dir(folder)).ServeHTTP) + "/file"
		for _, size := range []int{0, 1, headSize, headSize + 1, smallFile + 1} {
			write(t, Join(folder, "file"), string(noise(size)))
			testReading(t, address, noise(size))
		}
		_, appendErr := Append(t.Context(), address)
		if err := put(t.Context(), address, nil, true); err == nil || appendErr == nil {
			t.Errorf("writing gave %v, and appending %v", err, appendErr)
		}
	})
}

func TestOutputIsWholeOrAbsent(t *testing.T) {
	onEveryStore(t, func(t *testing.T, store Store, folder string) {
		name := Join(folder, "out")
		out := must(Create(t.Context(), name, false))(t)
		must(out.Write(noise(remote.FirstPartSize + 1)))(t)
		if _, err := Open(t.Context(), name); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("before the commit: %v", err)
		}
		out.Abort()
		if len(paths(t, store, folder)) > 0 {
			t.Errorf("an abort left %q", paths(t, store, folder))
		}

		// Azurite's Put Blob takes staged blocks for a blob that exists, and a cancelled one may still arrive.
		isAzurite := strings.HasSuffix(t.Name(), "/Azure")
		out = must(Create(t.Context(), name, isAzurite))(t)
		must(0, out.(Rereadable).KeepCopy())(t)
		must(out.Write(noise(remote.FirstPartSize + 1)))(t)
		must(0, out.Restart())(t)
		must(io.WriteString(out, "second try"))(t)
		if got := must(io.ReadAll(must(out.(Rereadable).Reread())(t)))(t); string(got) != "second try" {
			t.Errorf("it rereads as %d bytes", len(got))
		}
		must(0, out.Commit())(t)
		out.Abort()
		if err := put(t.Context(), name, nil, false); !errors.Is(err, ErrExists) {
			t.Errorf("writing it again: %v", err)
		}
		expectBytes(t, name, []byte("second try"))
		if found := paths(t, store, folder); !slices.Equal(found, []string{"out"}) {
			t.Errorf("the folder holds %q", found)
		}
	})
}

func TestOfTwoWritersOneFails(t *testing.T) {
	onEveryStore(t, func(t *testing.T, _ Store, folder string) {
		for _, size := range []int{5, remote.FirstPartSize + 5} {
			name := Join(folder, rand.Text())
			slow := must(Create(t.Context(), name, false))(t)
			must(slow.Write(noise(size)))(t)
			switch quickErr, slowErr := put(t.Context(), name, []byte("quick"), false), slow.Commit(); {
			case quickErr == nil && errors.Is(slowErr, ErrExists):
				expectBytes(t, name, []byte("quick"))
			case slowErr == nil && errors.Is(quickErr, driver.ErrBusy):
				expectBytes(t, name, noise(size))
			default:
				t.Errorf("one got %v, the other %v", quickErr, slowErr)
			}
		}
	})
}

func TestRacingReplacesLoseNothing(t *testing.T) {
	onEveryStore(t, func(t *testing.T, store Store, folder string) {
		name := Join(folder, "tally")
		var writers sync.WaitGroup
		for range 4 {
			writers.Go(func() {
				for added := 0; added < 3; {
					data, version, err := store.Load(t.Context(), name)
					if err == nil || errors.Is(err, fs.ErrNotExist) {
						err = store.Replace(t.Context(), name, append(data, '|'), version)
					}
					if err == nil {
						added++
					} else if !errors.Is(err, ErrConflict) {
						t.Error(err)
						return
					}
				}
			})
		}
		writers.Wait()
		expectBytes(t, name, bytes.Repeat([]byte("|"), 12))

		_, version, _ := store.Load(t.Context(), name)
		must(0, store.Remove(t.Context(), name, name+"-never-there"))(t)
		if err := store.Replace(t.Context(), name, nil, version); !errors.Is(err, ErrConflict) {
			t.Errorf("replacing what is gone: %v", err)
		}
	})
}

func TestAppend(t *testing.T) {
	onEveryStore(t, func(t *testing.T, _ Store, folder string) {
		name := Join(folder, "log")
		if _, err := Append(t.Context(), name); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("without a file: %v", err)
		}
		must(0, put(t.Context(), name, []byte("old "), false))(t)
		a := must(Append(t.Context(), name))(t)
		must(io.WriteString(a, "withdrawn"))(t)
		must(0, a.Restart())(t)
		must(io.WriteString(a, "new"))(t)
		if before, after := must(io.ReadAll(a.Before()))(t), must(io.ReadAll(a.After()))(t); string(before) != "old " || string(after) != "old new" {
			t.Errorf("it is %q, and would be %q", before, after)
		}
		rival, err := Append(t.Context(), name)
		must(0, a.Commit())(t)
		if err == nil {
			must(io.WriteString(rival, "rival"))(t)
			err = rival.Commit()
		}
		if !errors.Is(err, ErrConflict) && !errors.Is(err, driver.ErrBusy) {
			t.Errorf("the rival got %v", err)
		}
		expectBytes(t, name, []byte("old new"))
	})
}

func TestAChangeIsAnError(t *testing.T) {
	onEveryStore(t, func(t *testing.T, store Store, folder string) {
		name := Join(folder, "data")
		for _, change := range []func() error{
			func() error { return put(t.Context(), name, make([]byte, 2*smallFile), true) },
			func() error { return put(t.Context(), name, nil, true) },
			func() error { return store.Remove(t.Context(), name) },
		} {
			must(0, put(t.Context(), name, noise(2*smallFile), true))(t)
			opened, listed := must(Open(t.Context(), name))(t), must(must(List(t.Context(), folder))(t)[0].Open(t.Context()))(t)
			must(0, change())(t)
			for _, object := range []Object{opened, listed} {
				if _, err := readAll(object); !errors.Is(err, driver.ErrChanged) && !errors.Is(err, local.ErrReplaced) {
					t.Errorf("reading gave %v", err)
				}
			}
		}
	})
}

func TestListsAreLikeLocalOnes(t *testing.T) {
	onEveryStore(t, func(t *testing.T, store Store, folder string) {
		disk := t.TempDir()
		for _, file := range strings.Fields("t/b.csv t/a.csv t/a/z.csv t/a-b/y.json t/_SUCCESS t/.x.crc t/_tmp/p.csv t/_k=1/q.csv t2/c.csv t[1]/d.csv") {
			putBelow(t, disk, file)
			putBelow(t, folder, file)
		}
		if got, want := paths(t, store, folder), paths(t, must(For(disk))(t), disk); !slices.Equal(got, want) {
			t.Errorf("Walk finds %q, and on disk %q", got, want)
		}
		describe := func(name string) (found []string) {
			entries, err := List(t.Context(), name)
			for _, entry := range entries {
				found = append(found, string(must(readAll(must(entry.Open(t.Context()))(t)))(t))+" in "+strings.Join(entry.Folders, "/"))
			}
			if errors.Is(err, fs.ErrNotExist) {
				err = fs.ErrNotExist
			}
			if err != nil {
				found = append(found, err.Error())
			}
			return found
		}
		for _, name := range strings.Fields("t t/ t/a t/a.csv t/_SUCCESS t/*.csv t/**/*.csv t/a* t* */? t/_t* t/{a,b}.csv t[1] t[2] t/*.orc none") {
			if got, want := describe(folder+"/"+name), describe(disk+"/"+name); !slices.Equal(got, want) {
				t.Errorf("%s is %q, and on disk %q", name, got, want)
			}
		}
	})
}

func TestAFolderIsNotRenamedOntoAnother(t *testing.T) {
	onEveryStore(t, func(t *testing.T, store Store, folder string) {
		renamer, ok := store.(Renamer)
		if !ok {
			t.Skip("it cannot rename")
		}
		putBelow(t, folder, "a/1")
		putBelow(t, folder, "b/2")
		if err := renamer.Rename(t.Context(), folder+"/a", folder+"/b"); !errors.Is(err, fs.ErrExist) {
			t.Errorf("it gave %v", err)
		}
		must(0, renamer.Rename(t.Context(), folder+"/a", folder+"/c"))(t)
		if found := paths(t, store, folder); !slices.Equal(found, []string{"b/2", "c/1"}) {
			t.Errorf("the folder holds %q", found)
		}
	})
}
