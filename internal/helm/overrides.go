package helm

import (
	"fmt"
	"os"

	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/strvals"
)

// Overrides reads values as the helm program does from -f, --set and --set-string, in that order.
func Overrides(files, set, setString []string) (map[string]any, error) {
	values := map[string]any{}
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			return nil, fmt.Errorf("-f: %w", err)
		}
		read, err := chartutil.ReadValues(data)
		if err != nil {
			return nil, fmt.Errorf("-f: %s is not a YAML mapping of values: %w", file, err)
		}
		MergeValues(values, read)
	}
	for _, text := range set {
		if err := strvals.ParseInto(text, values); err != nil {
			return nil, fmt.Errorf("--set takes KEY=VALUE, with a backslash before a comma in a value: %w", err)
		}
	}
	for _, text := range setString {
		if err := strvals.ParseIntoString(text, values); err != nil {
			return nil, fmt.Errorf("--set-string takes KEY=VALUE, with a backslash before a comma in a value: %w", err)
		}
	}
	return values, nil
}

// MergeValues lays over on values, and shares none of its mappings. A null stays, to remove a chart's default.
func MergeValues(values, over map[string]any) {
	for key, value := range over {
		mapping, ok := value.(map[string]any)
		if !ok {
			values[key] = value
			continue
		}
		under, ok := values[key].(map[string]any)
		if !ok {
			under = map[string]any{}
			values[key] = under
		}
		MergeValues(under, mapping)
	}
}
