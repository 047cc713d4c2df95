package launch

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/operatorhost/operatorhost/internal/project/program"
)

// placeImage has the process find the image's files from its working directory, and beside its program.
// The folder that it makes holds only links, and lies apart from the mounts, so that nothing is written through them.
func placeImage(in Input, files *fileSystem, plan *Plan) {
	needed := in.Layout.Needed()
	for _, name := range in.Layout.Copies {
		needed = append(needed, program.File{From: in.Program, To: program.ForArch(name, runtime.GOARCH)})
	}
	inPlace := true
	for _, f := range needed {
		files.image[f.To] = f.From
		files.note(f.To, f.From, Reason{Mounted, in.Layout.Dockerfile + " copies it there"})
		rel, _ := filepath.Rel(in.Dir, f.From)
		inPlace = inPlace && path.Join(in.Layout.WorkDir, filepath.ToSlash(rel)) == f.To
	}
	if len(needed) == 0 {
		return
	}
	root := in.Root + "-image"
	at := func(name string) string {
		return filepath.Join(root, filepath.FromSlash(program.ForArch(name, runtime.GOARCH)))
	}
	err := os.RemoveAll(root)
	for _, f := range needed {
		if err == nil {
			err = linkFiles(f.From, at(f.To))
		}
	}
	// A program finds its own folder through any symbolic link.
	if err == nil {
		err = os.MkdirAll(filepath.Dir(at(in.Layout.Path)), 0o700)
	}
	if err == nil {
		err = os.Link(in.Program, at(in.Layout.Path))
	}
	// The project's other files stay within reach, as they are for "go run".
	if err == nil && !inPlace && !in.DirChosen {
		err = mirror(in.Dir, at(in.Layout.WorkDir), "")
	}
	if err != nil {
		plan.warnf("it will not find the files of %s where the image has them: %v", in.Layout.Dockerfile, err)
		return
	}
	plan.Program = at(in.Layout.Path)
	if !inPlace && !in.DirChosen {
		plan.Dir = at(in.Layout.WorkDir)
	}
}

// linkFiles makes real folders, so that a later link never lands in the project.
func linkFiles(from, to string) error {
	from, err := filepath.EvalSymlinks(from)
	if err != nil {
		return err
	}
	return filepath.WalkDir(from, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		if info, err := os.Stat(name); err == nil && info.IsDir() {
			return nil
		}
		link := to + strings.TrimPrefix(name, from)
		if err := os.MkdirAll(filepath.Dir(link), 0o700); err != nil {
			return err
		}
		_ = os.Remove(link)
		return os.Symlink(name, link)
	})
}
