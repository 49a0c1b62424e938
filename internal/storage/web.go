package storage

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
)

// web is a store of files on a web server, which can only be read.
type web struct{ *server }

var (
	errReadOnly  = errors.New("http:// and https:// can only be read; write to a path, s3:// or hdfs://")
	errRedirects = errors.New("its redirects do not end")
)

func newWeb() web {
	s := newServer()
	s.client.CheckRedirect = func(next *http.Request, via []*http.Request) error {
		if next.Header.Del("Referer"); len(via) >= 10 { // the Referer would hand a signed query to another host
			return errRedirects
		}
		return nil
	}
	return web{s}
}

func (w web) Open(ctx context.Context, name string) (Object, error) {
	return getter(func(ctx context.Context, byteRange string) (*http.Response, error) {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, name, nil)
		if err != nil || request.URL.Host == "" {
			return nil, errors.New("it is not a valid URL") // the error would quote all of it
		}
		if byteRange != "" {
			request.Header.Set("Range", byteRange)
		}
		request.Header.Set("Accept-Encoding", "identity")
		response, err := w.send(request)
		if err != nil || response.StatusCode == http.StatusOK || response.StatusCode == http.StatusPartialContent {
			return response, err
		}
		_ = response.Body.Close()
		return nil, (&refusal{status: response.StatusCode, text: answerText(response.StatusCode)}).classified()
	}).open(ctx)
}

// answerText leaves out the server's own words, which may echo the request.
func answerText(status int) string {
	return strings.TrimSpace(fmt.Sprintf("the server answered %d %s", status, http.StatusText(status)))
}

func (w web) Load(ctx context.Context, name string) ([]byte, string, error) {
	return load(ctx, w, name)
}

func (web) Walk(context.Context, string) ([]Info, error) {
	return nil, errors.New("a web server's folders cannot be listed; name each file")
}

func (web) Create(context.Context, string, bool) (Output, error)  { return nil, errReadOnly }
func (web) MakeFolder(context.Context, string) error              { return errReadOnly }
func (web) Remove(context.Context, ...string) error               { return errReadOnly }
func (web) Replace(context.Context, string, []byte, string) error { return errReadOnly }
