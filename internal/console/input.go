package console

import (
	"context"
	"io"
)

// input reads one byte at a time, so that what follows an answer is still there
// for the next question, or for the command that a run is given.
type input struct {
	from io.Reader
	// pending is a read that a cancelled question left under way. The next question takes it over.
	pending chan readResult
}

type readResult struct {
	data []byte
	err  error
}

// until returns a reader that fails once ctx has ended.
func (in *input) until(ctx context.Context) io.Reader {
	return readerFunc(func(buffer []byte) (int, error) {
		if in.pending == nil {
			in.pending = make(chan readResult, 1)
			go readByte(in.from, in.pending)
		}
		select {
		case <-ctx.Done():
			return 0, context.Cause(ctx)
		case result := <-in.pending:
			in.pending = nil
			return copy(buffer, result.data), result.err
		}
	})
}

func readByte(from io.Reader, to chan<- readResult) {
	data := make([]byte, 1)
	n, err := from.Read(data)
	to <- readResult{data[:n], err}
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(buffer []byte) (int, error) { return f(buffer) }
