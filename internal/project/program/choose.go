package program

import (
	"fmt"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// evidence is all that a project says of its programs.
type evidence struct {
	tree      tree
	container *corev1.Container
	builds    []build
	// images has the project's main Dockerfile first.
	images []*image
}

// claim is one reason to take a package for the operator.
type claim struct {
	pkg, because string
	// weak says that the evidence may as well be about another of the project's programs.
	weak bool
}

// choose goes from the strongest kind of evidence to the weakest. A kind that points to several packages narrows the choice to those.
func choose(e evidence) (*Program, error) {
	var left, passedOver []string
	for _, kind := range []func() []claim{e.koImage, e.imageCommand, e.builtCommand, e.namedCommand, e.entrypoint, e.makeTargets, e.release} {
		claims := among(kind(), left)
		if len(claims) == 1 && claims[0].weak && e.hasLikelier(claims[0].pkg) {
			passedOver = append(passedOver, claims[0].pkg)
			continue
		}
		if len(claims) == 1 {
			return &Program{Package: claims[0].pkg, Evidence: claims[0].because}, nil
		}
		if len(claims) > 1 {
			left = packages(claims)
		}
	}
	if left == nil {
		left = e.tree.candidates()
	}
	return byConvention(e.tree, left, passedOver)
}

// hasLikelier reports whether another program has an operator's name or place, where this one has nothing to set against that.
func (e evidence) hasLikelier(pkg string) bool {
	isUsual := func(pkg string) bool { return pkg == "cmd" || pkg == "." || hasRoleName(pkg) }
	if isUsual(pkg) || e.tree.isNamesake(pkg) {
		return false
	}
	return slices.ContainsFunc(e.tree.candidates(), func(other string) bool {
		return isUsual(other) && (e.tree.startsManager(other) || !e.tree.startsManager(pkg))
	})
}

// among keeps the first claim for each of the packages that are left. Nil stands for all.
func among(claims []claim, left []string) (kept []claim) {
	for _, c := range claims {
		if (left == nil || slices.Contains(left, c.pkg)) && !slices.Contains(packages(kept), c.pkg) {
			kept = append(kept, c)
		}
	}
	return kept
}

func packages(claims []claim) (names []string) {
	for _, c := range claims {
		names = append(names, c.pkg)
	}
	return names
}

// command is the name of the program that the container starts, or "".
func (e evidence) command() string {
	if len(e.container.Command) == 0 || IsLauncher(e.container.Command[0]) {
		return ""
	}
	return path.Base(e.container.Command[0])
}

func (e evidence) koImage() []claim {
	importPath, isKo := strings.CutPrefix(e.container.Image, "ko://")
	if pkg := e.tree.folderOf(importPath); isKo && e.tree.isMain(pkg) {
		return []claim{{pkg: pkg, because: "the container's image is " + e.container.Image}}
	}
	return nil
}

func (e evidence) imageCommand() (claims []claim) {
	for _, img := range e.images {
		for _, item := range img.items {
			if item.pkg != "" && path.Base(item.path) == e.command() {
				because := fmt.Sprintf("the container starts %s, which %s builds from it", e.command(), img.file)
				claims = append(claims, claim{pkg: item.pkg, because: because, weak: !img.isMain() && e.mainImageHasCommand()})
			}
		}
	}
	return claims
}

func (e evidence) mainImageHasCommand() bool {
	return e.images[0].isMain() && slices.ContainsFunc(e.images[0].items, func(i item) bool { return path.Base(i.path) == e.command() })
}

func (e evidence) builtCommand() (claims []claim) {
	for _, b := range e.builds {
		if b.output != "" && path.Base(b.output) == e.command() {
			claims = append(claims, claim{pkg: b.pkg, because: fmt.Sprintf("the container starts %s, which %s builds from it", e.command(), b.by)})
		}
	}
	return claims
}

func (e evidence) namedCommand() (claims []claim) {
	if e.command() == "" {
		return nil
	}
	for _, pkg := range e.tree.candidates() {
		if pkg != "." && path.Base(pkg) == e.command() {
			claims = append(claims, claim{pkg: pkg, because: "the container starts a program of that name"})
		}
	}
	return claims
}

func (e evidence) entrypoint() (claims []claim) {
	for _, img := range e.images {
		if !img.isMain() && e.images[0].isMain() {
			break
		}
		if img.stage != "" {
			continue
		}
		// A Dockerfile beside the main one, or one with several targets, is often a sidecar's or a tool's.
		weak := !img.isMain() || slices.ContainsFunc(e.images, func(other *image) bool { return other.file == img.file && other.stage != "" })
		for _, item := range img.items {
			if item.pkg != "" && (!img.startsOwnProgram() || img.starts(item)) {
				claims = append(claims, claim{pkg: item.pkg, because: img.file + " builds the image's program from it", weak: weak})
			}
		}
	}
	return claims
}

func (e evidence) makeTargets() (claims []claim) {
	for _, targets := range [][]string{{"run"}, {"manager", "operator", "controller", "build-operator", "build-manager"}, {"build"}} {
		for _, b := range e.builds {
			// Many a target runs a tool first.
			if slices.Contains(targets, b.target) && !isSide(b.pkg) && (b.output != "" || b.target == "run") {
				claims = append(claims, claim{pkg: b.pkg, because: "the Makefile's target " + b.target + " compiles it", weak: b.target == "build"})
			}
		}
		if len(claims) > 0 {
			break
		}
	}
	return claims
}

// release is weak, since many projects release only their command-line tool in this way.
func (e evidence) release() (claims []claim) {
	for _, b := range e.builds {
		if b.by == ".ko.yaml" || (b.target == "" && (e.tree.startsManager(b.pkg) || !slices.ContainsFunc(e.tree.candidates(), e.looksLikeOperator))) {
			claims = append(claims, claim{pkg: b.pkg, because: b.by + " builds it"})
		}
	}
	return claims
}

func (e evidence) looksLikeOperator(pkg string) bool {
	return e.tree.startsManager(pkg) || hasRoleName(pkg)
}

func hasRoleName(pkg string) bool {
	name := path.Base(pkg)
	return slices.ContainsFunc([]string{"operator", "manager", "controller"}, func(role string) bool {
		return name == role || strings.HasSuffix(name, "-"+role)
	})
}

// byConvention is for a project whose files do not say, or point only weakly to the packages that were passed over.
func byConvention(t tree, left, passedOver []string) (*Program, error) {
	if len(left) == 0 {
		return nil, fmt.Errorf("no main package was found in %s: name the operator's folder with --project or in AddOperator", t.dir)
	}
	conventions := []struct {
		because string
		holds   func(pkg string) bool
		// weak ones do not tell an operator from a command-line tool.
		weak bool
	}{
		{"it is the module's only program", func(string) bool { return true }, false},
		{"it is the only program that starts a controller manager", t.startsManager, false},
		{"it is in cmd, as in a kubebuilder project", func(pkg string) bool { return pkg == "cmd" }, true},
		{"it is at the project's root", func(pkg string) bool { return pkg == "." }, true},
		{"it is named after the project, or as operators are", func(pkg string) bool { return t.isNamesake(pkg) || hasRoleName(pkg) }, false},
		{"it is named after the project, and as operators are", func(pkg string) bool { return t.isNamesake(pkg) && hasRoleName(pkg) }, false},
		{"it is the only program under cmd", func(pkg string) bool { return strings.HasPrefix(pkg, "cmd/") }, true},
	}
	for _, convention := range conventions {
		holding := slices.DeleteFunc(slices.Clone(left), func(pkg string) bool { return !convention.holds(pkg) })
		if len(holding) != 1 {
			continue
		}
		found := &Program{Package: holding[0], Evidence: convention.because}
		rivals := slices.DeleteFunc(slices.Clone(left), func(pkg string) bool {
			return pkg == found.Package || (!hasRoleName(pkg) && !slices.Contains(passedOver, pkg))
		})
		if convention.weak && len(rivals) > 0 {
			found.Doubt = fmt.Sprintf("the main package is taken to be %q only because %s; if it is %s, name that with --main or WithMain",
				found.Package, convention.because, strings.Join(rivals, " or "))
		}
		return found, nil
	}
	return nil, fmt.Errorf("%s has several main packages (%s): name the operator's with --main or WithMain", t.dir, strings.Join(left, ", "))
}
