package activity

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/operatorhost/operatorhost/runmode/internal/apiproxy"
)

// largestFrame bounds what is decoded at once.
const largestFrame = 16 << 20

func decompress(body io.Reader, compressed bool) (io.Reader, error) {
	if !compressed {
		return body, nil
	}
	return gzip.NewReader(body)
}

// peekAnswer returns the body of an answer that is one object, and leaves it for the operator.
func peekAnswer(resp *http.Response) []byte {
	data := apiproxy.Peek(resp)
	if resp.Header.Get("Content-Encoding") != "gzip" {
		return data
	}
	body, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return nil
	}
	data, _ = io.ReadAll(io.LimitReader(body, largestFrame))
	return data
}

// sighting is told of each object in a stream.
type sighting func(data []byte, removed bool)

// readWatch returns the reader for a watch of a content type.
func readWatch(contentType string, seen sighting) func(io.Reader) error {
	return func(body io.Reader) error {
		next := jsonEvents(body)
		if strings.HasPrefix(contentType, runtime.ContentTypeProtobuf) {
			next = protobufEvents(body)
		}
		for {
			var e metav1.WatchEvent
			if err := next(&e); err != nil {
				return err
			}
			if what := watch.EventType(e.Type); what != watch.Bookmark && what != watch.Error {
				seen(e.Object.Raw, what == watch.Deleted)
			}
		}
	}
}

func jsonEvents(body io.Reader) func(*metav1.WatchEvent) error {
	decoder := json.NewDecoder(body)
	return func(e *metav1.WatchEvent) error { return decoder.Decode(e) }
}

func protobufEvents(body io.Reader) func(*metav1.WatchEvent) error {
	body = bufio.NewReader(body)
	return func(e *metav1.WatchEvent) error {
		var length uint32
		if err := binary.Read(body, binary.BigEndian, &length); err != nil {
			return err
		}
		if length > largestFrame {
			return errors.New("the frame is too long")
		}
		frame := make([]byte, length)
		if _, err := io.ReadFull(body, frame); err != nil {
			return err
		}
		return e.Unmarshal(frame)
	}
}

// readList returns the reader for a list in JSON, which it takes an item at a time.
func readList(seen sighting) func(io.Reader) error {
	return func(body io.Reader) error {
		decoder := json.NewDecoder(body)
		if _, err := decoder.Token(); err != nil {
			return err
		}
		for {
			key, err := decoder.Token()
			if err != nil {
				return err
			}
			if key == "items" {
				break
			}
			if err := decoder.Decode(new(json.RawMessage)); err != nil {
				return err
			}
		}
		if _, err := decoder.Token(); err != nil {
			return err
		}
		for decoder.More() {
			var item json.RawMessage
			if err := decoder.Decode(&item); err != nil {
				return err
			}
			seen(item, false)
		}
		return nil
	}
}
