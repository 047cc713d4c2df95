package manifest

import (
	"bytes"
	"fmt"
	"slices"

	"go.yaml.in/yaml/v3"
)

// inlineKeys are those under which kustomize reads a string as YAML.
var inlineKeys = []string{"patch", "patches", "patchesStrategicMerge", "jsonOp", "transformers", "generators", "validators"}

// ampersands are how an anchor may begin, also in YAML inside a quoted string. A file with none is spared a second parsing.
var ampersands = []string{"&", `\x26`, `\u0026`, `\U00000026`}

// CheckAliases applies the limit on aliases to a file that kustomize or Helm is about to read, as they
// expand them without one. It has nothing against a file that is not YAML.
func CheckAliases(data []byte, source string) error {
	counter := aliasCounter{sizes: map[*yaml.Node]int{}}
	if line := counter.stream(clean(data)); line > 0 {
		return fmt.Errorf("%s:%d: aliases expand past the limit of %d MiB for one file: "+
			"look for an alias inside its own anchor, or for anchors that repeat each other", source, line, maxAliased>>20)
	}
	return nil
}

// aliasCounter adds up what aliases would expand to, without expanding them.
type aliasCounter struct {
	total int
	// sizes are those of anchored nodes.
	sizes map[*yaml.Node]int
}

// stream and walk return the line at which the limit is passed, or 0.
func (c *aliasCounter) stream(data []byte) int {
	if !slices.ContainsFunc(ampersands, func(sign string) bool { return bytes.Contains(data, []byte(sign)) }) {
		return 0
	}
	for decoder := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var document yaml.Node
		if decoder.Decode(&document) != nil {
			return 0
		}
		if line := c.walk(&document, false); line > 0 {
			return line
		}
	}
}

func (c *aliasCounter) walk(n *yaml.Node, inline bool) int {
	if n.Kind == yaml.AliasNode {
		c.total += c.size(n.Alias)
		n = &yaml.Node{Line: n.Line, Value: n.Alias.Value}
	}
	if c.total > maxAliased || inline && c.stream([]byte(n.Value)) > 0 {
		return n.Line
	}
	for i, child := range n.Content {
		childInline := inline && n.Kind == yaml.SequenceNode
		if n.Kind == yaml.MappingNode && i%2 == 1 {
			childInline = slices.Contains(inlineKeys, n.Content[i-1].Value)
		}
		if line := c.walk(child, childInline); line > 0 {
			return line
		}
	}
	return 0
}

func (c *aliasCounter) size(n *yaml.Node) int {
	const tooLarge = maxAliased + 1
	if n.Kind == yaml.AliasNode {
		n = n.Alias
	}
	if known, found := c.sizes[n]; found {
		return known
	}
	if n.Anchor != "" {
		// An alias that is met while its anchor is being measured expands for ever.
		c.sizes[n] = tooLarge
	}
	size := nodeCost + len(n.Value)
	for _, child := range n.Content {
		size = min(size+c.size(child), tooLarge)
	}
	if n.Anchor != "" {
		c.sizes[n] = size
	}
	return size
}
