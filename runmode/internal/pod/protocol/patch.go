package protocol

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"math/bits"
)

// A patch turns the last program into the next. After an edit the two differ in the addresses that have moved, a few bytes
// here and there, so a patch is a fraction of a program. The libraries that find such patches take longer than sending it all.
//
// It is a series of steps. Each is a count of new bytes, those bytes, and then the offset and the length of what to copy from the
// last program. A step that gives nothing ends it, and a checksum of the result follows.

const (
	// shortestCopy is worth its step.
	shortestCopy = 8
	// anchorSize bytes in common are taken for a place at which the programs agree again.
	anchorSize = 32
	// anchorStride is how far apart the last program's anchors are.
	anchorStride = 128
	anchorBits   = 20
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// Diff returns the patch from last, which may be empty, to next.
func Diff(last, next []byte) []byte {
	anchors := findAnchors(last)
	var patch []byte
	// shift leads from a place in next to the same place in last, as far as that is known.
	var sent, shift int
	for at := 0; at+anchorSize <= len(next) && len(last) > 0; {
		length := commonLength(last, at+shift, next[at:])
		if length < shortestCopy {
			from := int(anchors[anchorOf(next[at:])])
			if length = commonLength(last, from, next[at:]); length < anchorSize {
				at++
				continue
			}
			shift = from - at
		}
		patch = appendStep(patch, next[sent:at], at+shift, length)
		at += length
		sent = at
	}
	if sent < len(next) {
		patch = appendStep(patch, next[sent:], 0, 0)
	}
	patch = appendStep(patch, nil, 0, 0)
	return binary.BigEndian.AppendUint32(patch, crc32.Checksum(next, castagnoli))
}

// findAnchors returns offsets by the hash of what is there.
func findAnchors(program []byte) []uint32 {
	anchors := make([]uint32, 1<<anchorBits)
	for at := 0; at+anchorSize <= len(program); at += anchorStride {
		anchors[anchorOf(program[at:])] = uint32(at)
	}
	return anchors
}

func anchorOf(data []byte) uint32 {
	return crc32.Checksum(data[:anchorSize], castagnoli) >> (32 - anchorBits)
}

// commonLength counts the bytes from an offset in last that next begins with.
func commonLength(last []byte, from int, next []byte) int {
	if from >= len(last) {
		return 0
	}
	last = last[from:]
	n := 0
	for ; n+8 <= min(len(last), len(next)); n += 8 {
		if differing := binary.LittleEndian.Uint64(last[n:]) ^ binary.LittleEndian.Uint64(next[n:]); differing != 0 {
			return n + bits.TrailingZeros64(differing)/8
		}
	}
	return n
}

func appendStep(patch, fresh []byte, from, length int) []byte {
	patch = binary.AppendVarint(patch, int64(len(fresh)))
	patch = append(patch, fresh...)
	patch = binary.AppendVarint(patch, int64(from))
	return binary.AppendVarint(patch, int64(length))
}

var errOtherProgram = errors.New("the pod does not have the program that was last sent to it")

// Patch writes the next program, and reads no further than the patch's end.
func Patch(next io.Writer, last []byte, patch *bufio.Reader) error {
	sum := crc32.New(castagnoli)
	out := bufio.NewWriterSize(io.MultiWriter(next, sum), 1<<20)
	for {
		written, err := applyStep(out, last, patch)
		if err != nil {
			return err
		}
		if written == 0 {
			break
		}
	}
	if err := out.Flush(); err != nil {
		return err
	}
	wanted := make([]byte, crc32.Size)
	if _, err := io.ReadFull(patch, wanted); err != nil {
		return err
	}
	if !bytes.Equal(wanted, sum.Sum(nil)) {
		return errOtherProgram
	}
	return nil
}

func applyStep(out *bufio.Writer, last []byte, patch *bufio.Reader) (written int64, err error) {
	fresh, err := binary.ReadVarint(patch)
	if err != nil {
		return 0, err
	}
	if _, err := io.CopyN(out, patch, fresh); err != nil {
		return 0, err
	}
	from, err := binary.ReadVarint(patch)
	if err != nil {
		return 0, err
	}
	length, err := binary.ReadVarint(patch)
	if err != nil {
		return 0, err
	}
	if from+length > int64(len(last)) {
		return 0, errOtherProgram
	}
	_, err = out.Write(last[from : from+length])
	return fresh + length, err
}
