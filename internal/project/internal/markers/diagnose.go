package markers

import (
	"errors"
	"fmt"
	"go/ast"
	"go/token"
	"iter"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"
	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/controller-tools/pkg/genall"
	"sigs.k8s.io/controller-tools/pkg/loader"
	"sigs.k8s.io/controller-tools/pkg/markers"
	"sigs.k8s.io/controller-tools/pkg/rbac"
)

const maxErrors = 10

// packageErrors gathers what the generators recorded. Type errors are the norm,
// as packages are checked only in part and without their deepcopy code.
func packageErrors(dir string, roots []*loader.Package, withTypeErrors bool) error {
	var lines []string
	visit(roots, func(pkg *packages.Package) {
		isRoot := slices.ContainsFunc(roots, func(root *loader.Package) bool { return root.Package == pkg })
		for _, err := range pkg.Errors {
			line := strings.TrimPrefix(err.Error(), dir+string(filepath.Separator))
			if (err.Kind != packages.TypeError || withTypeErrors && isRoot) && !slices.Contains(lines, line) {
				lines = append(lines, line)
			}
		}
	})
	if len(lines) == 0 {
		return nil
	}
	if len(lines) > maxErrors {
		lines = append(lines[:maxErrors], fmt.Sprintf("and %d more", len(lines)-maxErrors))
	}
	return errors.New(strings.Join(lines, "\n"))
}

var missingModule = regexp.MustCompile(`missing go\.sum entry|module lookup disabled|updates to go\.mod needed|inconsistent vendoring|` +
	`replacement directory .* does not exist|@v[^\s:]+: (reading |Get |invalid version|unrecognized import|verifying |git )|go\.mod requires go >=`)

// lacksModule reports whether the go command could not get a module, which is no fault of the markers.
func lacksModule(err error) bool { return missingModule.MatchString(err.Error()) }

// firstCause shortens an error to one line.
func firstCause(err error) string {
	lines := strings.Split(strings.TrimSpace(err.Error()), "\n")
	line := lines[max(slices.IndexFunc(lines, missingModule.MatchString), 0)]
	if _, fromGo, found := strings.Cut(line, "stderr: "); found {
		line = fromGo
	}
	return strings.TrimSuffix(strings.Replace(line, ":-: ", ": ", 1), "; to add:")
}

// IgnoredRule is an RBAC marker that does not count, which controller-gen passes over in silence.
type IgnoredRule struct {
	// Place is "file:line".
	Place string
	Rule  rbacv1.PolicyRule
}

func policyRule(marker rbac.Rule) rbacv1.PolicyRule {
	groups := slices.Clone(marker.Groups)
	if i := slices.Index(groups, "core"); i >= 0 {
		groups[i] = ""
	}
	return rbacv1.PolicyRule{
		APIGroups: groups, Resources: marker.Resources, ResourceNames: marker.ResourceNames, Verbs: marker.Verbs, NonResourceURLs: marker.URLs,
	}
}

func ignoredRules(dir string, fset *token.FileSet, gen *genall.GenerationContext) (ignored []IgnoredRule) {
	for _, root := range gen.Roots {
		found, err := markers.PackageMarkers(gen.Collector, root)
		if err != nil {
			continue // the generator reports it
		}
		for comment, text := range markerComments(root, rbac.RuleDefinition.Name) {
			rule, _ := rbac.RuleDefinition.Parse(text)
			if !slices.ContainsFunc(found[rbac.RuleDefinition.Name], func(counted any) bool { return reflect.DeepEqual(counted, rule) }) {
				marker, _ := rule.(rbac.Rule)
				ignored = append(ignored, IgnoredRule{Place: position(dir, fset, comment), Rule: policyRule(marker)})
			}
		}
	}
	return ignored
}

// locate adds the places of a generator's markers to an error that names none.
func locate(err error, generator, dir string, fset *token.FileSet, roots []*loader.Package) error {
	var places []string
	for _, root := range roots {
		for comment := range markerComments(root, "kubebuilder:"+generator) {
			places = append(places, position(dir, fset, comment))
		}
	}
	if len(places) == 0 {
		return fmt.Errorf("%s: %w", generator, err)
	}
	return fmt.Errorf("%w (see the %s markers at %s)", err, generator, strings.Join(places, ", "))
}

func markerComments(pkg *loader.Package, name string) iter.Seq2[*ast.Comment, string] {
	return func(yield func(*ast.Comment, string) bool) {
		for _, file := range pkg.Syntax {
			for _, group := range file.Comments {
				for _, comment := range group.List {
					text := strings.TrimSpace(strings.TrimPrefix(comment.Text, "//"))
					if strings.HasPrefix(text, "+"+name+":") && !yield(comment, text) {
						return
					}
				}
			}
		}
	}
}

func position(dir string, fset *token.FileSet, node ast.Node) string {
	at := fset.Position(node.Pos())
	return fmt.Sprintf("%s:%d", relative(dir, at.Filename), at.Line)
}
