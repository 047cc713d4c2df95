package protocol

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"slices"
	"testing"
)

func randomBytes(random *rand.Rand, n int) []byte {
	data := make([]byte, n)
	for i := range data {
		data[i] = byte(random.UintN(256))
	}
	return data
}

// edited replaces a few stretches with others of another length.
func edited(random *rand.Rand, program []byte) []byte {
	program = slices.Clone(program)
	for range random.IntN(10) {
		from := random.IntN(len(program) + 1)
		to := min(from+random.IntN(50), len(program))
		program = slices.Replace(program, from, to, randomBytes(random, random.IntN(50))...)
	}
	return program
}

func TestAPatchGivesTheNextProgramAndLeavesWhatFollowsIt(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		last := randomBytes(random, random.IntN(1<<random.IntN(17)))
		next := edited(random, last)
		patch := Diff(last, next)
		if len(patch) > 4000 {
			t.Fatalf("a few edits of %d bytes take a patch of %d", len(last), len(patch))
		}
		input := bufio.NewReader(bytes.NewReader(append(patch, Terminate)))
		var got bytes.Buffer
		if err := Patch(&got, last, input); err != nil || !bytes.Equal(got.Bytes(), next) {
			t.Fatalf("got %d bytes and %v, want the %d of the next program", got.Len(), err, len(next))
		}
		if following, _ := input.ReadByte(); following != Terminate {
			t.Fatalf("the patch is followed by %q", following)
		}
	}
}

func TestAPatchRefusesAnotherProgram(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	last := randomBytes(random, 5000)
	patch := Diff(last, edited(random, last))
	for _, other := range [][]byte{nil, randomBytes(random, len(last))} {
		if err := Patch(io.Discard, other, bufio.NewReader(bytes.NewReader(patch))); !errors.Is(err, errOtherProgram) {
			t.Errorf("on another program of %d bytes: %v", len(other), err)
		}
	}
}
