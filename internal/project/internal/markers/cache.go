package markers

import (
	"bytes"
	"crypto/sha256"
	"encoding/gob"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"github.com/operatorhost/operatorhost/internal/store"
)

// cacheFormat changes when the same inputs would give another Output.
const cacheFormat = 4

// cache holds an operator's latest Output.
type cache struct {
	dir, file string
	entry     entry
}

type entry struct {
	// Key covers the inputs that are known beforehand.
	Key string
	// Source covers all the code. It counts only for an Output that names lines.
	Source string
	// Reads are the fingerprints of those that only generating reveals, by path.
	Reads  map[string]string
	Output Output
}

func newCache(in Input, src *source, plan *recipe) *cache {
	dir, _ := filepath.Abs(filepath.Join(in.CacheDir, "markers"))
	key := fmt.Appendf(nil, "%d %s %#v %s %q", cacheFormat, libraryVersion(), in, src.markerHash, plan.text)
	for _, name := range []string{"GOFLAGS", "GOWORK", "GOOS", "GOARCH"} {
		key = fmt.Appendf(key, " %q", os.Getenv(name))
	}
	return &cache{
		dir:   dir,
		file:  filepath.Join(dir, digest(fmt.Append(nil, in.Name, " ", in.Dir, in.HasManifests))+".gob"),
		entry: entry{Key: digest(key), Source: src.hash, Reads: map[string]string{}},
	}
}

func (c *cache) load() (Output, bool) {
	data, err := os.ReadFile(c.file)
	var stored entry
	if err != nil || gob.NewDecoder(bytes.NewReader(data)).Decode(&stored) != nil || stored.Key != c.entry.Key {
		return Output{}, false
	}
	if (len(stored.Output.Ignored) > 0 || stored.Output.Failure != "") && stored.Source != c.entry.Source {
		return Output{}, false
	}
	for path, was := range stored.Reads {
		if fingerprint(path) != was {
			return Output{}, false
		}
	}
	return stored.Output, true
}

func (c *cache) store(out Output) error {
	c.entry.Output = out
	var data bytes.Buffer
	if err := gob.NewEncoder(&data).Encode(c.entry); err != nil {
		return err
	}
	return store.WriteFile(c.file, data.Bytes())
}

// dependOn ties the entry to a file or a package's folder, which need not exist, and returns what it holds.
func (c *cache) dependOn(path string) []byte {
	data := contents(path)
	c.entry.Reads[path] = digest(data)
	return data
}

// writeOverlay returns a file for -overlay, whose name changes only with the code. With no code there is none.
func (c *cache) writeOverlay(code map[string][]byte) (string, error) {
	if len(code) == 0 {
		return "", nil
	}
	overlay := struct{ Replace map[string]string }{map[string]string{}}
	for path, data := range code {
		var err error
		if overlay.Replace[path], err = c.write(data, ".deepcopy"); err != nil {
			return "", err
		}
	}
	data, err := json.Marshal(overlay)
	if err != nil {
		return "", err
	}
	return c.write(data, ".json")
}

func (c *cache) write(data []byte, extension string) (string, error) {
	path := filepath.Join(c.dir, digest(data)+extension)
	c.entry.Reads[path] = digest(data)
	return path, store.WriteFile(path, data)
}

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return fmt.Sprintf("%x", sum[:12])
}

func fingerprint(path string) string { return digest(contents(path)) }

// contents returns a file, or the Go files of a folder, or nothing.
func contents(path string) []byte {
	data, err := os.ReadFile(path)
	if err == nil {
		return data
	}
	entries, _ := os.ReadDir(path)
	for _, entry := range entries {
		if isSource(entry) {
			data = fmt.Appendln(data, entry.Name(), fingerprint(filepath.Join(path, entry.Name())))
		}
	}
	return data
}
