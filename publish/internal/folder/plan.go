package folder

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// Update is what it takes for a folder to hold some files.
type Update struct {
	// Differences say what would change. The user's other files are not among them.
	Differences []string
	// Warnings name files that stay although they may be left over.
	Warnings []string

	writer writer
	dir    string
	files  map[string][]byte
	marker marker
	// inTheWay are the user's, and stand where a file is to go.
	write, remove, inTheWay []string
}

// Plan compares dir with the files, which are by slash-separated path. It only reads.
func Plan(dir string, files map[string][]byte) (*Update, error) { return plan(byPublish, dir, files) }

// PlanRelease is Plan for a release, whose folder may be one that others write to as well.
func PlanRelease(dir string, files map[string][]byte) (*Update, error) {
	return plan(byRelease, dir, files)
}

func plan(by writer, dir string, files map[string][]byte) (*Update, error) {
	// A link to the folder stays, and what it leads to is updated.
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		dir = resolved
	}
	u := &Update{writer: by, dir: dir, files: files}
	if err := u.plan(); err != nil {
		return nil, fmt.Errorf("reading %s: %w", dir, err)
	}
	for _, name := range u.remove {
		u.Differences = append(u.Differences, name+" would be removed")
	}
	for _, name := range u.inTheWay {
		u.Differences = append(u.Differences, name+" was not written by "+by.command+", and is in the way")
	}
	slices.Sort(u.Differences)
	return u, nil
}

func (u *Update) plan() error {
	text, err := os.ReadFile(filepath.Join(u.dir, u.writer.marker))
	if ignoreMissing(err) != nil {
		return err
	}
	u.marker = parseMarker(text)
	if err == nil && u.writer.alwaysLists && !u.marker.knownFormat {
		return fmt.Errorf("its %s is in a format that this apphost does not write: choose another place with -o", u.writer.marker)
	}
	recorded := map[string][]entry{}
	for _, e := range u.marker.entries {
		recorded[e.name] = append(recorded[e.name], e)
	}
	for _, name := range slices.Sorted(maps.Keys(u.files)) {
		if err := u.planWanted(name, recorded[name]); err != nil {
			return err
		}
		delete(recorded, name)
	}
	if len(u.marker.entries) == 0 && !u.writer.alwaysLists {
		return u.planUnlisted()
	}
	for _, name := range slices.Sorted(maps.Keys(recorded)) {
		if err := u.planObsolete(name, recorded[name]); err != nil {
			return err
		}
	}
	return nil
}

func (u *Update) planWanted(name string, recorded []entry) error {
	found, err := inspect(u.dir, name)
	switch {
	case err != nil:
		return err
	case found.obstacle != "":
		if !slices.Contains(u.inTheWay, found.obstacle) {
			u.inTheWay = append(u.inTheWay, found.obstacle)
		}
	case !found.exists:
		u.write = append(u.write, name)
		u.Differences = append(u.Differences, name+" is missing")
	case digest(found.data) == digest(u.files[name]):
	case u.mayOverwrite(name, found.data, recorded):
		u.write = append(u.write, name)
		u.Differences = append(u.Differences, name+" would change")
	default:
		u.inTheWay = append(u.inTheWay, name)
	}
	return nil
}

func (u *Update) mayOverwrite(name string, data []byte, recorded []entry) bool {
	if slices.ContainsFunc(recorded, func(e entry) bool { return !e.pending || e.digest == digest(data) }) {
		return true
	}
	return !u.writer.alwaysLists && !u.marker.listsFiles() && !unlisted{u.dir}.isUsers(name, data, u.files[name])
}

func (u *Update) planObsolete(name string, recorded []entry) error {
	found, err := inspect(u.dir, name)
	if err != nil || !found.exists {
		return err
	}
	if slices.ContainsFunc(recorded, func(e entry) bool { return e.digest == digest(found.data) }) {
		u.remove = append(u.remove, name)
		return nil
	}
	u.Warnings = append(u.Warnings, fmt.Sprintf("%s is no longer part of the output, and stays because it has been edited: "+
		"delete it unless you need it", filepath.Join(u.dir, name)))
	return nil
}

func (u *Update) planUnlisted() error {
	ours, doubtful, err := unlisted{u.dir}.sort(u.files)
	u.remove = ours
	if len(doubtful) > 0 {
		u.Warnings = append(u.Warnings, fmt.Sprintf("%s has no list of the files that publish wrote, so these stay although they "+
			"are not part of the output: %s. Delete those that are not yours", u.dir, strings.Join(doubtful, ", ")))
	}
	return err
}

// Obstacle returns an error if the update would overwrite something of the user's.
func (u *Update) Obstacle() error {
	if len(u.inTheWay) == 0 {
		return nil
	}
	return fmt.Errorf("%s needs the place of %s in %s, which it did not write, so it changed nothing: "+
		"move or rename that, or choose another place with -o", u.writer.command, strings.Join(u.inTheWay, ", "), u.dir)
}

// state is what stands at a file's path.
type state struct {
	exists bool
	data   []byte
	// obstacle is the part of the path that is a link, or is otherwise not what the path needs.
	obstacle string
}

// inspect follows no link, so nothing outside the folder is ever taken for its own.
func inspect(dir, name string) (state, error) {
	reached := ""
	for part := range strings.SplitSeq(name, "/") {
		reached = path.Join(reached, part)
		info, err := os.Lstat(filepath.Join(dir, reached))
		if err != nil {
			return state{}, ignoreMissing(err)
		}
		if reached == name && !info.Mode().IsRegular() || reached != name && !info.IsDir() {
			return state{obstacle: reached}, nil
		}
	}
	data, err := os.ReadFile(filepath.Join(dir, name))
	return state{exists: true, data: data}, err
}

func ignoreMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
