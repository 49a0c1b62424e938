//go:build unix

package main

import (
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"
)

// patience is how long a screen may take to appear. Only a failing test waits that long.
const patience = 3 * time.Minute

const (
	enter    = "\r"
	escape   = "\x1b"
	down     = "\x1b[B"
	pageDown = "\x1b[6~"
	pageUp   = "\x1b[5~"
	ctrlC    = "\x03"
	ctrlU    = "\x15"
)

// A terminal runs strata on a pty, and emulates the screen at its other end.
type terminal struct {
	testing.TB
	cmd      *exec.Cmd
	pty, tty *os.File
	changed  chan struct{}
	exited   chan struct{}

	mutex   sync.Mutex
	screen  *vt.Emulator
	written []byte
}

// newTerminal is 80 by 24, and runs nothing yet.
func newTerminal(t testing.TB) *terminal {
	master, tty, err := pty.Open()
	check(t, err)
	term := &terminal{TB: t, pty: master, tty: tty, screen: vt.NewEmulator(80, 24), changed: make(chan struct{}, 1), exited: make(chan struct{})}
	term.resize(80, 24)
	go io.Copy(master, term.screen) //nolint:errcheck // the answers to queries; it ends with the test
	go term.emulate()
	t.Cleanup(func() {
		_, _, _ = tty.Close(), master.Close(), term.screen.InputPipe().(io.Closer).Close()
	})
	return term
}

// browseIn runs a command line in a folder. Words with an equals sign before "strata" set the environment.
func browseIn(t testing.TB, dir string, words ...string) *terminal {
	return newTerminal(t).start(dir, words...)
}

func (t *terminal) start(dir string, words ...string) *terminal {
	t.cmd = exec.Command("env", append([]string{"-u", "NO_COLOR", "TERM=xterm-256color"}, words...)...)
	t.cmd.Dir, t.cmd.Stdin, t.cmd.Stdout, t.cmd.Stderr = dir, t.tty, t.tty, t.tty
	t.cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	check(t, t.cmd.Start())
	go func() {
		defer close(t.exited)
		_ = t.cmd.Wait() // its code is in ProcessState
	}()
	t.Cleanup(func() {
		_ = t.cmd.Process.Kill() // it may have ended
		<-t.exited
	})
	return t
}

func (t *terminal) emulate() {
	buf := make([]byte, 1<<16)
	for {
		n, err := t.pty.Read(buf)
		if err != nil {
			return
		}
		t.mutex.Lock()
		_, _ = t.screen.Write(buf[:n]) // it takes anything
		t.written = append(t.written, buf[:n]...)
		t.mutex.Unlock()
		select {
		case t.changed <- struct{}{}:
		default:
		}
	}
}

func (t *terminal) resize(width, height int) *terminal {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.screen.Resize(width, height)
	check(t, pty.Setsize(t.pty, &pty.Winsize{Cols: uint16(width), Rows: uint16(height)}))
	return t
}

// press types keys. Escape must come last, and be waited for, or it would read as Alt with the next.
func (t *terminal) press(keys ...string) *terminal {
	_, err := t.pty.WriteString(strings.Join(keys, ""))
	check(t, err)
	return t
}

// back presses Escape once that no longer means to stop the reading, which may outlast what it showed.
func (t *terminal) back() *terminal {
	t.Helper()
	return t.see(`esc (back|grid|files|unfilter)`, "not esc stop").press(escape)
}

// until waits for a condition, which may look at the screen.
func (t *terminal) until(what string, holds func() bool) *terminal {
	t.Helper()
	for timeout := time.After(patience); ; {
		t.mutex.Lock()
		ok, text := holds(), t.screen.String()
		t.mutex.Unlock()
		if ok {
			return t
		}
		select {
		case <-t.changed:
		case <-timeout:
			t.Fatalf("the screen never had %s:\n%s", what, text)
		}
	}
}

// see waits for a screen that matches every pattern at once, and none that begins with "not ".
func (t *terminal) see(patterns ...string) *terminal {
	t.Helper()
	wanted := map[*regexp.Regexp]bool{}
	for _, pattern := range patterns {
		pattern, negated := strings.CutPrefix(pattern, "not ")
		wanted[regexp.MustCompile("(?m)"+pattern)] = !negated
	}
	return t.until(strings.Join(patterns, "  &  "), func() bool {
		text := t.screen.String()
		for pattern, present := range wanted {
			if pattern.MatchString(text) != present {
				return false
			}
		}
		return true
	})
}

// wrote says whether the process ever sent something that matches.
func (t *terminal) wrote(pattern string) bool {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return regexp.MustCompile(pattern).Match(t.written)
}

func (t *terminal) exitCode() int {
	t.Helper()
	select {
	case <-t.exited:
	case <-time.After(patience):
		t.Fatal("strata did not end")
	}
	return t.cmd.ProcessState.ExitCode()
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
