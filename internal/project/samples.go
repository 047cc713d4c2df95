package project

import (
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/operatorhost/operatorhost/internal/model"
)

// SampleFiles returns the YAML and JSON files in the folders where projects keep their samples, and then the operator's seeds.
func SampleFiles(op *model.Operator) (files []string) {
	places := []string{"config/samples", "examples", "example", "samples"}
	if op.Run != nil {
		places = append(places, op.Run.Seeds...)
	}
	for _, place := range places {
		_ = filepath.WalkDir(model.Abs(op.Source.Dir, place), func(path string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() && slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(path)) && !slices.Contains(files, path) {
				files = append(files, path)
			}
			return nil
		})
	}
	return files
}
