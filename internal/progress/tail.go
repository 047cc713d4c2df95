package progress

import (
	"strings"

	"github.com/operatorhost/operatorhost/internal/logs"
)

const (
	tailHeader = "; its last lines:"
	tailIndent = "\n    "
)

// Tail is how a message ends that quotes the last lines of a process. A terminal shortens those as it does all logs.
func Tail(lines []string) string {
	if len(lines) == 0 {
		return ""
	}
	return tailHeader + tailIndent + strings.Join(lines, tailIndent)
}

// shortenTail folds the stacks in a message's Tail, and leaves out its info and debug lines unless it has no others.
func shortenTail(message string) string {
	start, rest, found := strings.Cut(message, tailHeader+tailIndent)
	if !found {
		return message
	}
	quoted := strings.Split(rest, tailIndent)
	last, end, goesOn := strings.Cut(quoted[len(quoted)-1], "\n")
	quoted[len(quoted)-1] = last
	var (
		joiner logs.Joiner
		folder logs.Folder
		kept   []string
	)
	for i, text := range quoted {
		entry, begins := joiner.Next(text)
		// The tail may begin in the middle of a stack.
		if !begins || entry.Level == "" && logs.InStack(text) {
			for _, line := range folder.Add(text) {
				kept = append(kept, "  "+line)
			}
			continue
		}
		kept, folder = append(kept, folder.Flush()...), logs.Folder{}
		if line := newShortLine("", entry); line.level == "" || line.serious() || len(kept) == 0 && i == len(quoted)-1 {
			kept = append(kept, strings.TrimSpace(line.subject+" "+shortenMiddle(line.message+line.fields, causeWidth)))
		}
	}
	message = start + Tail(append(kept, folder.Flush()...))
	if goesOn {
		message += "\n" + end
	}
	return message
}
