package apphosttest

import "sync"

// maxTranscript keeps a chatty operator from filling the test's memory.
const maxTranscript = 4 << 20

// transcript holds the end of the AppHost's output.
type transcript struct {
	mu   sync.Mutex
	text []byte
}

func (t *transcript) Write(data []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.text = append(t.text, data...); len(t.text) > 2*maxTranscript {
		t.text = append([]byte(nil), t.text[len(t.text)-maxTranscript:]...)
	}
	return len(data), nil
}

func (t *transcript) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return string(t.text)
}
