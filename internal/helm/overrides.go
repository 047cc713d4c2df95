package helm

import (
	"fmt"

	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/strvals"

	"github.com/operatorhost/operatorhost/internal/manifest"
)

// Overrides reads values as the helm program does from -f, --set and --set-string, in that order.
func Overrides(files, set, setString []string) (map[string]any, error) {
	values := map[string]any{}
	for _, file := range files {
		data, err := manifest.ReadRaw(file)
		if err == nil {
			err = manifest.CheckAliases(data, file)
		}
		if err != nil {
			return nil, fmt.Errorf("-f: %w", err)
		}
		read, err := chartutil.ReadValues(data)
		if err != nil {
			return nil, fmt.Errorf("-f: %s is not a YAML mapping of values: %w", file, err)
		}
		MergeValues(values, read)
	}
	for i, text := range set {
		if strvals.ParseInto(text, values) != nil {
			return nil, badAssignment("--set", i)
		}
	}
	for i, text := range setString {
		if strvals.ParseIntoString(text, values) != nil {
			return nil, badAssignment("--set-string", i)
		}
	}
	return values, nil
}

// badAssignment leaves out Helm's reason, which quotes the part of a value that it took for a key.
func badAssignment(flag string, index int) error {
	return fmt.Errorf("%s takes KEY=VALUE, with a backslash before a comma in a value, and number %d of them cannot be read so "+
		"(it is not shown, as it may hold a secret)", flag, index+1)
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
