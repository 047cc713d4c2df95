package store

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const foldersName = "folders.json"

// RecordFolders lets RunsIn find the run by the folders of its project. The first is the AppHost's.
func (d *RunDir) RecordFolders(folders []string) error {
	data, err := json.Marshal(folders)
	if err != nil {
		return err
	}
	return WriteFile(filepath.Join(d.Path, foldersName), data)
}

// RunningHost is an AppHost that has a live run.
type RunningHost struct{ AppID, Dir string }

// RunsIn returns the AppHosts whose live runs have recorded a folder.
func RunsIn(folder string) (hosts []RunningHost) {
	entries, _ := os.ReadDir(runsDir())
	for _, entry := range entries {
		path := filepath.Join(runsDir(), entry.Name())
		// A run that has recorded nothing is not to be found.
		data, _ := os.ReadFile(filepath.Join(path, foldersName))
		var folders []string
		if json.Unmarshal(data, &folders) != nil || !slices.Contains(folders, folder) || !isLive(path) {
			continue
		}
		appID, _, _ := strings.Cut(entry.Name(), ".")
		hosts = append(hosts, RunningHost{AppID: appID, Dir: folders[0]})
	}
	return slices.Compact(hosts)
}
