package storage

import (
	"bytes"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
)

func TestALargeFileHoldsEveryByteHoweverItIsCut(t *testing.T) {
	want := make([]byte, 3*directBuffers*directSize/2+12345)
	_, _ = rand.NewChaCha8([32]byte{}).Read(want)
	for _, piece := range []int{4099, alignment, directSize + 1, len(want)} {
		name := filepath.Join(t.TempDir(), "large")
		out := must(Create(t.Context(), name, false))(t)
		write := func(data []byte) {
			for ; len(data) > 0; data = data[min(piece, len(data)):] {
				must(out.Write(data[:min(piece, len(data))]))(t)
			}
		}
		write(want[7:])
		must(0, out.Restart())(t)
		const early = writeBackEvery + directSize + 3
		write(want[:early])
		if got := must(io.ReadAll(must(out.(Rereadable).Reread())(t)))(t); !bytes.Equal(got, want[:early]) {
			t.Errorf("in pieces of %d: the staged bytes differ", piece)
		}
		write(want[early:])
		must(0, out.Commit())(t)
		if !bytes.Equal(must(os.ReadFile(name))(t), want) {
			t.Errorf("in pieces of %d: the file differs", piece)
		}
	}
}
