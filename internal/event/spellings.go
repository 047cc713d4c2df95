package event

import "strings"

const (
	// minWrapped is below the 64 and 76 columns at which base64 is wrapped.
	minWrapped = 60
	// minAnywhere is a length at which a part of a secret's base64 is no coincidence, wherever it stands.
	minAnywhere = 16
	// maxWrappable bounds the index, which has an entry for each character of a spelling that may be wrapped.
	maxWrappable = 128 << 10
)

// span is the bytes from start up to end.
type span struct{ start, end int }

// spellings finds any of many texts in one pass, by looking up each run of minPiece bytes.
type spellings struct {
	known  map[string]bool
	places map[string][]place
	// hashes of the keys of places spare nearly all look-ups.
	hashes *[1 << 16]bool
	// short are those of less than minPiece bytes.
	short []string
}

// place is an offset in a spelling.
type place struct {
	spelling string
	offset   int
	wraps    bool
}

func hash(piece string) uint16 {
	word := uint32(piece[0]) | uint32(piece[1])<<8 | uint32(piece[2])<<16 | uint32(piece[3])<<24
	return uint16(word * 2654435761 >> 16)
}

// add records a spelling. One that wraps is also found in the parts that line breaks cut it into.
func (s *spellings) add(spelling string, wraps bool) {
	if s.known == nil {
		s.known, s.places, s.hashes = map[string]bool{}, map[string][]place{}, new([1 << 16]bool)
	}
	if s.known[spelling] {
		return
	}
	s.known[spelling] = true
	if len(spelling) < minPiece {
		s.short = append(s.short, spelling)
		return
	}
	last := 0
	if wraps && len(spelling) <= maxWrappable {
		last = len(spelling) - minPiece
	}
	for offset := 0; offset <= last; offset++ {
		piece := spelling[offset : offset+minPiece]
		s.hashes[hash(piece)] = true
		s.places[piece] = append(s.places[piece], place{spelling, offset, wraps})
	}
}

func (s *spellings) find(text string, found []span) []span {
	for _, spelling := range s.short {
		found = appendOccurrences(found, text, spelling)
	}
	covered := 0
	for i := 0; i+minPiece <= len(text); i++ {
		piece := text[i : i+minPiece]
		if !s.hashes[hash(piece)] {
			continue
		}
		for _, p := range s.places[piece] {
			// Inside what is found already, only the start of another secret can add to it.
			if p.offset > 0 && i < covered {
				continue
			}
			if end := p.match(text, i); end > covered {
				found = append(found, span{i, end})
				covered = end
			}
		}
	}
	return found
}

// match returns where the spelling, or a part of it that a line break explains, ends in text. It returns 0 for a coincidence.
func (p place) match(text string, start int) int {
	rest, end := p.spelling[p.offset:], start
	if strings.HasPrefix(text[start:], rest) {
		end += len(rest)
		if p.offset == 0 || len(rest) >= minAnywhere || startsLine(text[:start]) {
			return end
		}
		return 0
	}
	if !p.wraps {
		return 0
	}
	for end < len(text) && text[end] == rest[end-start] {
		end++
	}
	if end-start >= minAnywhere || p.offset == 0 && endsWrappedLine(text, end) {
		return end
	}
	return 0
}

// startsLine allows for indentation, a prefix, and a line break in a quoted string.
func startsLine(before string) bool {
	return before == "" || !isBase64(before[len(before)-1]) || strings.HasSuffix(before, `\n`)
}

func endsWrappedLine(text string, end int) bool {
	if end < minWrapped || end < len(text) && isBase64(text[end]) {
		return false
	}
	for i := end - minWrapped; i < end; i++ {
		if !isBase64(text[i]) {
			return false
		}
	}
	return true
}

func isBase64(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c == '+' || c == '/' || c == '-' || c == '_'
}

func appendOccurrences(found []span, text, part string) []span {
	for from := 0; ; {
		i := strings.Index(text[from:], part)
		if i < 0 {
			return found
		}
		found = append(found, span{from + i, from + i + len(part)})
		from += i + len(part)
	}
}
