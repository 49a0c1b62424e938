package storage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"strings"
)

// A getter makes one attempt at a GET of some file, with a Range header unless that is empty.
type getter func(ctx context.Context, byteRange string) (*http.Response, error)

// open asks for the head of the file, which also tells its size and version.
func (get getter) open(ctx context.Context) (object Object, err error) {
	err = retry(ctx, func() error {
		response, err := get(ctx, rangeHeader(0, headSize))
		if refusalIn(err).status == http.StatusRequestedRangeNotSatisfiable { // it is empty
			response, err = get(ctx, "")
		}
		if err != nil {
			return err
		}
		part, info := describe(response)
		if response.StatusCode == http.StatusPartialContent && (info.Size < 0 || part != extent{0, min(info.Size, headSize)}) {
			_ = response.Body.Close() // its ranges are of no use
			if response, err = get(ctx, ""); err != nil {
				return err
			}
			part, info = describe(response)
		}
		if info.Size < 0 || part.size() > headSize {
			object, err = get.whole(ctx, response, info)
			return err
		}
		head := make([]byte, part.size())
		if _, err := receive(ctx, head, response); err != nil {
			return err
		}
		object = newRanged(ctx, info, head, get.fetcher(info))
		return nil
	})
	return object, err
}

// fetcher reads ranges of one version. After a break it asks only for the rest.
func (get getter) fetcher(opened Info) fetcher {
	return func(ctx context.Context, p []byte, offset int64) error {
		return retry(ctx, func() error {
			want := extent{offset, offset + int64(len(p))}
			response, err := get(ctx, rangeHeader(want.From, want.To))
			if errors.Is(err, fs.ErrNotExist) || refusalIn(err).status == http.StatusRequestedRangeNotSatisfiable {
				return errChanged
			} else if err != nil {
				return err
			}
			defer response.Body.Close() //nolint:errcheck // nothing was written
			switch part, now := describe(response); {
			case now.Size != opened.Size || now.Tag != opened.Tag:
				return errChanged
			case part != want:
				return errors.New("the server sent other bytes than those asked for")
			}
			n, err := receive(ctx, p, response)
			p, offset = p[n:], offset+int64(n)
			return err
		})
	}
}

func rangeHeader(from, to int64) string { return fmt.Sprintf("bytes=%d-%d", from, to-1) }

// describe says which part of which file a response holds. An unknown size is negative.
func describe(response *http.Response) (part extent, file Info) {
	file.Tag = cmp.Or(bareTag(response.Header.Get("ETag")), response.Header.Get("Last-Modified"))
	if response.StatusCode != http.StatusPartialContent {
		file.Size = response.ContentLength
		return extent{0, file.Size}, file
	}
	if _, err := fmt.Sscanf(response.Header.Get("Content-Range"), "bytes %d-%d/%d", &part.From, &part.To, &file.Size); err != nil {
		file.Size = -1
	}
	part.To++
	return part, file
}

func bareTag(etag string) string { return strings.Trim(etag, `"`) }

// receive fills p from a response, and closes it.
func receive(ctx context.Context, p []byte, response *http.Response) (int, error) {
	defer response.Body.Close() //nolint:errcheck // nothing was written
	n, err := io.ReadFull(response.Body, p)
	if trafficOf(ctx).Bytes.Add(int64(n)); err != nil {
		return n, brokenOff(err)
	}
	return n, nil
}

// whole makes an object of a response with the whole file, which is copied to disk as far as it is read.
func (get getter) whole(ctx context.Context, response *http.Response, info Info) (Object, error) {
	ctx, stop := context.WithCancel(ctx)
	context.AfterFunc(ctx, func() { _ = response.Body.Close() })
	s, err := newSpool(ctx, &download{ctx: ctx, get: get, file: info, body: response.Body})
	if err != nil {
		stop()
		return nil, err
	}
	if info.Size >= 0 {
		s.size.Store(info.Size)
	}
	return downloaded{s, stop}, nil
}

type downloaded struct {
	*spool
	stop context.CancelFunc
}

func (d downloaded) Close() error {
	d.stop()
	return d.spool.Close()
}

// A download is a file from a server without ranges. After a break it starts anew and passes over what
// it has, provided that the server vouches for the file being the same.
type download struct {
	ctx  context.Context
	get  getter
	file Info
	body io.ReadCloser
	at   int64
}

func (d *download) Read(p []byte) (n int, err error) {
	err = retry(d.ctx, func() (err error) {
		if d.body == nil {
			if err := d.resume(); err != nil {
				return err
			}
		}
		n, err = d.body.Read(p)
		d.at += int64(n)
		trafficOf(d.ctx).Bytes.Add(int64(n))
		if err == nil || err == io.EOF { //nolint:errorlint // only the bare value means a clean end
			return err
		}
		_ = d.body.Close()
		if d.body = nil; n > 0 {
			return nil
		}
		return brokenOff(err)
	})
	return n, err
}

func (d *download) resume() error {
	if d.file.Tag == "" {
		return fmt.Errorf("the download broke off at byte %d, and the server offers no safe way to go on", d.at)
	}
	response, err := d.get(d.ctx, "")
	if err != nil {
		return err
	}
	if _, now := describe(response); now != d.file {
		_ = response.Body.Close()
		return errChanged
	}
	n, err := io.CopyN(io.Discard, response.Body, d.at)
	if trafficOf(d.ctx).Bytes.Add(n); err != nil {
		_ = response.Body.Close()
		return brokenOff(err)
	}
	d.body = response.Body
	return nil
}
