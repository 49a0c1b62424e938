package storage

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
)

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func write(t *testing.T, name, text string) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, []byte(text), 0o600)); err != nil {
		t.Fatal(err)
	}
}

func expect(t *testing.T, name, want string, siblings int) {
	t.Helper()
	if got := string(must(os.ReadFile(name))(t)); got != want {
		t.Errorf("%s holds %q, want %q", name, got, want)
	}
	if entries := must(os.ReadDir(filepath.Dir(name)))(t); len(entries) != 1+siblings {
		t.Errorf("the folder holds %v", entries)
	}
}

func TestOutputIsWholeOrAbsent(t *testing.T) {
	name := filepath.Join(t.TempDir(), "out")
	write(t, name, "old")
	write(t, stagingName(name), "left by a killed run")

	out := must(Create(t.Context(), name, true))(t)
	must(io.WriteString(out, "abandoned"))(t)
	if _, err := Create(t.Context(), name, true); !errors.Is(err, errBusy) {
		t.Errorf("a second writer got %v", err)
	}
	expect(t, name, "old", 1)
	out.Abort()
	expect(t, name, "old", 0)

	out = must(Create(t.Context(), name, true))(t)
	must(io.WriteString(out, "a wrong guess"))(t)
	must(0, out.Restart())(t)
	must(io.WriteString(out, "new"))(t)
	must(0, out.Commit())(t)
	out.Abort()
	expect(t, name, "new", 0)
	if mode := must(os.Stat(name))(t).Mode(); mode != 0o600 && runtime.GOOS != "windows" {
		t.Errorf("a private file became %v", mode)
	}
}

func TestAFileThatAppearsMeanwhileIsKept(t *testing.T) {
	name := filepath.Join(t.TempDir(), "out")
	out := must(Create(t.Context(), name, false))(t)
	write(t, name, "theirs")
	if err := out.Commit(); !errors.Is(err, ErrExists) {
		t.Errorf("got %v", err)
	}
	out.Abort()
	expect(t, name, "theirs", 0)
}

func TestAReplacedInputIsAnError(t *testing.T) {
	name := filepath.Join(t.TempDir(), "in")
	write(t, name, "first")
	object := must(Open(t.Context(), name))(t)
	write(t, name+".new", "second")
	must(0, os.Rename(name+".new", name))(t)
	if _, err := object.ReadAt(make([]byte, 2), 0); !errors.Is(err, errChanged) {
		t.Errorf("got %v", err)
	}
}

func TestASpoolReadsOnlyAsFarAsAskedAndCanBeCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	stalled, w := io.Pipe()
	object := must(Spool(ctx, io.MultiReader(strings.NewReader("abcdef"), stalled)))(t)
	got := make([]byte, 3)
	if must(object.ReadAt(got, 2))(t); string(got) != "cde" || object.Size() != Unbounded {
		t.Errorf("got %q, size %d", got, object.Size())
	}
	cancel()
	if err := object.Complete(); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	must(0, errors.Join(w.Close(), object.Close()))(t)
}

func TestList(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, name := range []string{"d/b.csv", "d/k=1/a.csv", "d/_SUCCESS", "d/.x/c.csv", "d/_tmp/c.csv", "d/[odd].csv"} {
		write(t, name, "")
	}
	for pattern, want := range map[string][]string{
		"d":           {"d/[odd].csv", "d/b.csv", "d/k=1/a.csv"},
		"d/**/?.csv":  {"d/b.csv", "d/k=1/a.csv"},
		"d/k=*":       {"d/k=1/a.csv"},
		"d/_t*/*.csv": {"d/_tmp/c.csv"},
		"d/[odd].csv": {"d/[odd].csv"},
	} {
		var got []string
		for _, entry := range must(List(t.Context(), pattern))(t) {
			got = append(got, filepath.ToSlash(entry.Name))
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", pattern, got, want)
		}
	}
}

func TestAKilledAppendIsHiddenAndThenUndone(t *testing.T) {
	name := filepath.Join(t.TempDir(), "log")
	read := func() (string, error) {
		object, err := Open(t.Context(), name)
		if err != nil {
			return "", err
		}
		return string(must(io.ReadAll(io.NewSectionReader(object, 0, object.Size())))(t)), nil
	}
	kill := func(torn string) {
		write(t, name, "old\n")
		a := must(Append(t.Context(), name))(t).(*journaled)
		must(io.WriteString(a, "new rows\n"))(t)
		must(0, a.arm())(t)
		must(a.target.WriteString(torn))(t)
		must(0, errors.Join(a.file.Close(), a.target.Close()))(t)
	}

	for _, torn := range []string{"", "new r", "ne\x00\x00", "new rows\n"} {
		kill(torn)
		if got, err := read(); got != "old\n" || err != nil {
			t.Errorf("torn at %q: read %q, %v", torn, got, err)
		}
		a := must(Append(t.Context(), name))(t)
		must(io.WriteString(a, "later\n"))(t)
		if after := string(must(io.ReadAll(a.After()))(t)); after != "old\nlater\n" {
			t.Errorf("it would be %q", after)
		}
		must(0, a.Commit())(t)
		a.Abort()
		expect(t, name, "old\nlater\n", 0)
	}

	// What another program added after the kill is neither hidden nor cut off.
	kill("newtheirs\n")
	_, readErr := read()
	if _, err := Append(t.Context(), name); err == nil || readErr == nil {
		t.Errorf("appending gave %v, and reading %v", err, readErr)
	}
	expect(t, name, "old\nnewtheirs\n", 1)
}

func TestOnlyStandardOutputMayCloseQuietly(t *testing.T) {
	if !IsClosedPipe(&fs.PathError{Op: "write", Path: os.Stdout.Name(), Err: syscall.EPIPE}) {
		t.Error("a reader that has had enough counts as a failure")
	}
	if IsClosedPipe(&net.OpError{Op: "write", Err: os.NewSyscallError("write", syscall.EPIPE)}) {
		t.Error("a broken upload counts as a success")
	}
}
