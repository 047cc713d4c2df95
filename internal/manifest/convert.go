package manifest

import (
	"fmt"
	"math"

	"go.yaml.in/yaml/v3"
)

const (
	// maxDepth is several times the nesting of a CRD that embeds a pod template.
	maxDepth = 256
	// maxAliased bounds, in bytes, what the aliases of one file expand to.
	maxAliased = 32 << 20
	// nodeCost is what an expanded node counts for besides its text.
	nodeCost = 32
)

// converter turns YAML nodes into the JSON values that kubectl would read from them.
type converter struct {
	source  string
	aliased int
}

func (c *converter) errorf(n *yaml.Node, format string, args ...any) error {
	return fmt.Errorf("%s:%d: %s", c.source, n.Line, fmt.Sprintf(format, args...))
}

func (c *converter) value(n *yaml.Node, depth int, inAlias bool) (any, error) {
	if depth > maxDepth {
		return nil, c.errorf(n, "nested deeper than the limit of %d levels", maxDepth)
	}
	if inAlias {
		c.aliased += nodeCost + len(n.Value)
		if c.aliased > maxAliased {
			return nil, c.errorf(n, "aliases expand past the limit of %d MiB for one file", maxAliased>>20)
		}
	}
	switch n.Kind {
	case yaml.AliasNode:
		return c.value(n.Alias, depth+1, true)
	case yaml.MappingNode:
		return c.mapping(n, depth, inAlias)
	case yaml.SequenceNode:
		items := make([]any, len(n.Content))
		for i, item := range n.Content {
			var err error
			if items[i], err = c.value(item, depth+1, inAlias); err != nil {
				return nil, err
			}
		}
		return items, nil
	default:
		return c.scalar(n)
	}
}

func (c *converter) mapping(n *yaml.Node, depth int, inAlias bool) (map[string]any, error) {
	fields := make(map[string]any, len(n.Content)/2)
	var merged []any
	for i := 0; i+1 < len(n.Content); i += 2 {
		key := n.Content[i]
		if key.Kind == yaml.AliasNode {
			key = key.Alias
		}
		if key.Kind != yaml.ScalarNode {
			return nil, c.errorf(key, "broken YAML: a key must be text; quote a value that starts with {")
		}
		if inAlias {
			c.aliased += len(key.Value)
		}
		value, err := c.value(n.Content[i+1], depth+1, inAlias)
		if err != nil {
			return nil, err
		}
		if key.Tag == "!!merge" {
			if list, ok := value.([]any); ok {
				merged = append(merged, list...)
			} else {
				merged = append(merged, value)
			}
			continue
		}
		// Repeating a label is common in charts, and harmless. A second value would silently replace the first.
		if old, repeated := fields[key.Value]; repeated && fmt.Sprint(old) != fmt.Sprint(value) {
			return nil, c.errorf(key, "the key %q is set twice with different values: remove one, or put --- between two objects", key.Value)
		}
		fields[key.Value] = value
	}
	for _, base := range merged {
		inherited, ok := base.(map[string]any)
		if !ok {
			return nil, c.errorf(n, "broken YAML: << must merge a mapping")
		}
		for key, value := range inherited {
			if _, set := fields[key]; !set {
				fields[key] = value
			}
		}
	}
	return fields, nil
}

func (c *converter) scalar(n *yaml.Node) (any, error) {
	switch n.ShortTag() {
	case "!!null":
		return nil, nil
	case "!!int":
		var whole int64
		if n.Decode(&whole) == nil {
			return whole, nil
		}
		fallthrough
	case "!!float":
		var number float64
		if err := n.Decode(&number); err != nil || math.IsInf(number, 0) || math.IsNaN(number) {
			return nil, c.errorf(n, "%s is not a number that Kubernetes accepts: quote it", n.Value)
		}
		if number == math.Trunc(number) && math.Abs(number) < 1<<53 {
			return int64(number), nil
		}
		return number, nil
	case "!!bool":
		var truth bool
		if n.Decode(&truth) != nil {
			return nil, c.errorf(n, "%s is not true or false", n.Value)
		}
		return truth, nil
	}
	// Kubernetes reads YAML 1.1, which has more words for true and false.
	if n.Style == 0 {
		switch n.Value {
		case "y", "Y", "yes", "Yes", "YES", "on", "On", "ON":
			return true, nil
		case "n", "N", "no", "No", "NO", "off", "Off", "OFF":
			return false, nil
		}
	}
	return n.Value, nil
}
