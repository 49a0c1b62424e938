package codec

import (
	"bytes"
	"errors"
	"io"
	"runtime"
	"strings"
	"testing"
)

var writable = []Kind{None, Snappy, Gzip, Deflate, Zstd, LZ4, LZ4Frame, Brotli, Bzip2, XZ}

func mustCompress(t *testing.T, kind Kind, dst []byte, text string) []byte {
	t.Helper()
	dst, err := Codec{Kind: kind}.Compress(dst, []byte(text))
	if err != nil {
		t.Fatalf("%v: %v", kind, err)
	}
	return dst
}

func TestBlocksComeBackAfterWhatDstHeld(t *testing.T) {
	for _, kind := range writable {
		for _, text := range []string{"", "x", strings.Repeat("strata ", 500_000)} {
			if len(text) > 1 && (kind == Bzip2 || kind == XZ) {
				text = text[:20_000]
			}
			packed := mustCompress(t, kind, []byte("head"), text)
			got, err := kind.Decompress([]byte("kept"), packed[4:], len(text))
			if err != nil || string(packed[:4]) != "head" || string(got) != "kept"+text {
				t.Errorf("%v, %d bytes: got %d bytes, %v", kind, len(text), len(got), err)
			}
			if _, err := kind.Decompress(nil, packed[4:], len(text)-1); err == nil && text != "" {
				t.Errorf("%v, %d bytes: the limit was passed", kind, len(text))
			}
		}
	}
}

func TestAClaimedSizeAllocatesNothing(t *testing.T) {
	claims := map[Kind]string{
		Snappy: "\xff\xff\xff\xff\x07abc",
		Zstd:   "\x28\xb5\x2f\xfd\x80\x00\xff\xff\xff\x7f\x09\x00\x00a",
		LZ4:    "\xf0\xff\xff",
	}
	for kind, src := range claims {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := kind.Decompress(nil, []byte(src), 1<<31-1)
		runtime.ReadMemStats(&after)
		if used := after.TotalAlloc - before.TotalAlloc; err == nil || used > 16<<20 {
			t.Errorf("%v: allocated %d bytes, error %v", kind, used, err)
		}
	}
}

func TestStreamsHoldSeveralMembersAndNoticeACut(t *testing.T) {
	read := func(kind Kind, packed []byte) (string, error) {
		r, err := kind.NewReader(bytes.NewReader(packed))
		if err != nil {
			return "", err
		}
		text, err := io.ReadAll(r)
		return string(text), err
	}
	for _, kind := range []Kind{Gzip, Zstd, LZ4Frame, Bzip2, XZ} {
		first := mustCompress(t, kind, nil, "one,")
		both := mustCompress(t, kind, bytes.Clone(first), "two")
		if got, err := read(Sniff(both), both); got != "one,two" || err != nil {
			t.Errorf("%v: got %q, %v", kind, got, err)
		}
		for cut := len(first) + 1; cut < len(both); cut++ {
			if got, err := read(kind, both[:cut]); got != "one,two" && (err == nil || errors.Is(err, io.EOF)) {
				t.Errorf("%v cut to %d of %d bytes: got %q and no error", kind, cut, len(both), got)
			}
		}
	}
}

func TestChoose(t *testing.T) {
	offered := map[string]Kind{"zstd": Zstd, "snappy": Snappy, "none": None}
	for spec, want := range map[string]Codec{"ZSTD": {Zstd, 0}, "zstd:19": {Zstd, 19}, "uncompressed": {}} {
		if got, err := Choose(spec, offered); got != want || err != nil {
			t.Errorf("%s: got %v, %v", spec, got, err)
		}
	}
	for _, spec := range []string{"gzip", "zstd:0", "zstd:23", "zstd:x", "snappy:1"} {
		if _, err := Choose(spec, offered); err == nil {
			t.Errorf("%s was accepted", spec)
		}
	}
}
