package storage

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"
)

// A server is the connections to a web server or an S3 endpoint.
type server struct {
	client    *http.Client
	transport *http.Transport
	answered  atomic.Bool // ever, so that a failure to connect is likely to pass
	refusals  atomic.Int32
}

func newServer() *server {
	s := &server{transport: &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         dialWatched,
		DisableCompression:  true, // offsets must mean the stored bytes
		MaxIdleConnsPerHost: 64,
	}}
	s.client = &http.Client{Transport: s}
	return s
}

// RoundTrip counts every request, those that follow a redirect too.
func (s *server) RoundTrip(request *http.Request) (*http.Response, error) {
	trafficOf(request.Context()).Requests.Add(1)
	return s.transport.RoundTrip(request)
}

// send makes one attempt at a request.
func (s *server) send(request *http.Request) (*http.Response, error) {
	response, err := s.client.Do(request)
	if err == nil {
		s.answered.Store(true)
		return response, nil
	}
	if inner, ok := errors.AsType[*url.Error](err); ok {
		err = inner.Err // the outer one quotes the whole URL
	}
	op, _ := errors.AsType[*net.OpError](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	hopeless := untrusted || errors.Is(err, http.ErrSchemeMismatch) || errors.Is(err, errRedirects)
	if op != nil && !s.answered.Load() {
		hopeless = op.Timeout() || (op.Op == "dial" || op.Op == "proxyconnect") && s.refusals.Add(1) >= 3
	}
	if err = fmt.Errorf("no answer from %s: %s", request.URL.Host, networkCause(err)); hopeless {
		return nil, err
	}
	return nil, passing{err}
}

// networkCause words an error without the addresses and calls that lead to it.
func networkCause(err error) string {
	op, ok := errors.AsType[*net.OpError](err)
	switch {
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return "the connection was closed"
	case !ok:
		text, _, _ := strings.Cut(err.Error(), ` "`) // what it quotes may be a signed address
		return text
	case op.Op == "proxyconnect":
		return "the proxy cannot be reached: " + networkCause(op.Err)
	}
	text := op.Err.Error()
	return strings.TrimSpace(text[strings.LastIndex(text, ":")+1:])
}

// brokenOff is the error of an answer that did not arrive whole.
func brokenOff(err error) error {
	return passing{errors.New("the answer broke off: " + networkCause(err))}
}

// A watched connection fails once nothing has moved on it for a while, however long a transfer takes.
type watched struct{ net.Conn }

func dial(ctx context.Context, network, address string) (net.Conn, error) {
	return (&net.Dialer{Timeout: dialTime}).DialContext(ctx, network, address)
}

func dialWatched(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := dial(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return watched{conn}, nil
}

func (w watched) Read(p []byte) (int, error) {
	_ = w.SetDeadline(time.Now().Add(idleTime)) // fails only if the read will
	return w.Conn.Read(p)
}

func (w watched) Write(p []byte) (int, error) {
	_ = w.SetDeadline(time.Now().Add(idleTime))
	return w.Conn.Write(p)
}

// A refusal is an answer other than success.
type refusal struct {
	status int
	code   string // S3's name for it
	text   string
}

func (r *refusal) Error() string { return r.text }

func (r *refusal) Is(target error) bool {
	if target == fs.ErrPermission { // unlike a wrong key, this concerns only the one file
		return r.code == "AccessDenied" || r.code == "" && r.status == http.StatusForbidden
	}
	return target == fs.ErrNotExist && r.status == http.StatusNotFound && r.code != "NoSuchBucket" && r.code != "NoSuchUpload"
}

// classified marks a refusal as passing, if it is.
func (r *refusal) classified() error {
	switch r.status {
	case http.StatusRequestTimeout, http.StatusTooManyRequests, http.StatusInternalServerError,
		http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return passing{r}
	}
	switch r.code {
	case "RequestTimeout", "InternalError", "SlowDown", "ServiceUnavailable", "IncompleteBody", "ConditionalRequestConflict", "OperationAborted":
		return passing{r}
	}
	return r
}

// refusalIn returns the refusal that an error holds, or an empty one.
func refusalIn(err error) refusal {
	if r, ok := errors.AsType[*refusal](err); ok {
		return *r
	}
	return refusal{}
}
