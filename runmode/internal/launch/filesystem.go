package launch

import (
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/operatorhost/operatorhost/internal/store"
)

// fileSystem knows where on this machine a path of the container is. It writes only under its root.
type fileSystem struct {
	root string
	plan *Plan
	// mounts maps a path in the container to a local one.
	mounts map[string]string
	// given is Input.Files.
	given map[string]string
	// image is like mounts, for the project's files that the image has. It answers only for a path that exists.
	image map[string]string
	// certDirs are the container's folders that get the run's certificate.
	certDirs []string
	// configFiles are the container's paths of the files that come from ConfigMaps.
	configFiles []string
}

func newFileSystem(in Input, plan *Plan) *fileSystem {
	return &fileSystem{root: in.Root, plan: plan, given: in.Files, mounts: map[string]string{}, image: map[string]string{}}
}

// private returns the place under the root of a path in the container.
func (fs *fileSystem) private(containerPath string) string {
	return filepath.Join(fs.root, filepath.FromSlash(path.Clean("/"+containerPath)))
}

// mount records that local stands for a path in the container.
func (fs *fileSystem) mount(containerPath, local string, reason Reason) {
	containerPath = path.Clean(containerPath)
	fs.mounts[containerPath] = local
	fs.note(containerPath, local, reason)
}

func (fs *fileSystem) note(containerPath, local string, reason Reason) {
	fs.plan.Differences = slices.DeleteFunc(fs.plan.Differences, func(d Difference) bool { return d.Name == containerPath })
	fs.plan.Differences = append(fs.plan.Differences, Difference{Place: File, Name: containerPath, Local: local, Reason: reason})
}

// addGiven maps the AppHost's files. One that lies in a mounted folder is copied there too, for a program that is given the folder.
func (fs *fileSystem) addGiven(texts, files map[string]string) error {
	for _, containerPath := range slices.Sorted(maps.Keys(texts)) {
		fs.mount(containerPath, fs.private(containerPath), Reason{Chosen, "runmode.WithFileText gives it"})
		if err := store.WriteFile(fs.private(containerPath), []byte(texts[containerPath])); err != nil {
			return err
		}
	}
	for containerPath, local := range files {
		inside, mounted := fs.find(containerPath)
		if data, err := os.ReadFile(local); mounted && err == nil {
			if err := store.WriteFile(inside, data); err != nil {
				return err
			}
		}
	}
	for _, containerPath := range slices.Sorted(maps.Keys(files)) {
		fs.mount(containerPath, files[containerPath], Reason{Chosen, "runmode.WithFile gives it"})
	}
	fs.configFiles = slices.DeleteFunc(fs.configFiles, func(name string) bool { return texts[name] != "" || files[name] != "" })
	return nil
}

// find returns the local path for a value that names something in a mount or in the image.
func (fs *fileSystem) find(value string) (string, bool) {
	if !path.IsAbs(value) || strings.HasPrefix(value, fs.root) {
		return "", false
	}
	if local, found := below(fs.mounts, value); found {
		return local, true
	}
	local, _ := below(fs.image, value)
	return local, exists(local)
}

func exists(name string) bool {
	_, err := os.Stat(name)
	return err == nil
}

func below(folders map[string]string, name string) (string, bool) {
	for dir := path.Clean(name); ; dir = path.Dir(dir) {
		if local, found := folders[dir]; found {
			return filepath.Join(local, filepath.FromSlash(strings.TrimPrefix(path.Clean(name), dir))), true
		}
		if dir == "/" {
			return "", false
		}
	}
}

// mapPaths points settings that name a path of the container at its local copy, and passes a flag whose default does.
// The given settings are those that the user wrote, who may have meant a file on this machine.
func mapPaths(ss *settings, fs *fileSystem, given []string) {
	for _, s := range ss.all {
		local, found := fs.find(s.value)
		if !found || path.Clean(s.value) == "/" {
			continue
		}
		byUser := slices.ContainsFunc(given, func(text string) bool { return text == s.value || strings.HasSuffix(text, "="+s.value) })
		if byUser && exists(s.value) && !exists(local) {
			continue
		}
		if strings.HasSuffix(s.value, "/") {
			local += string(filepath.Separator)
		}
		reason := Reason{LocalPath, s.value + " is a path in the container"}
		if s.reason.Cause == Certificate {
			reason = s.reason
		}
		s.set(local, reason)
	}
}
