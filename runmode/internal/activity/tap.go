package activity

import (
	"io"
	"iter"
	"net/http"
	"sync"
)

// tap has read follow an answer's body, decompressed, while the operator reads it. The operator gets the same bytes
// at the same points whatever read makes of them, each just after read has. So an edit is recorded before the writes that it causes.
func tap(resp *http.Response, read func(io.Reader) error) {
	compressed := resp.Header.Get("Content-Encoding") == "gzip"
	t := &tapped{ReadCloser: resp.Body}
	// A coroutine, unlike a goroutine behind a pipe, wakes no other thread for each event.
	t.resume, t.stop = iter.Pull(func(yield func(struct{}) bool) {
		t.copy.awaitMore = func() bool { return yield(struct{}{}) }
		if body, err := decompress(&t.copy, compressed); err == nil {
			_ = read(body)
		}
	})
	resp.Body = t
}

type tapped struct {
	io.ReadCloser

	// mu is there since Close may be called during a Read.
	mu   sync.Mutex
	copy feed
	// resume runs the reader until it has used up the copy. It returns at once if the reader has given up.
	resume func() (struct{}, bool)
	stop   func()
}

func (t *tapped) Read(p []byte) (int, error) {
	n, err := t.ReadCloser.Read(p)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.copy.unread = p[:n]
	t.resume()
	t.copy.unread = nil
	return n, err
}

func (t *tapped) Close() error {
	t.mu.Lock()
	t.stop()
	t.mu.Unlock()
	return t.ReadCloser.Close()
}

// feed is the reader's side of a tap.
type feed struct {
	unread []byte
	// awaitMore is false once the body is closed.
	awaitMore func() bool
}

func (f *feed) Read(p []byte) (int, error) {
	for len(f.unread) == 0 {
		if !f.awaitMore() {
			return 0, io.EOF
		}
	}
	n := copy(p, f.unread)
	f.unread = f.unread[n:]
	return n, nil
}
