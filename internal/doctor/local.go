package doctor

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"slices"
	"strings"

	"github.com/operatorhost/operatorhost/internal/gobuild"
	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/internal/mountns"
	"github.com/operatorhost/operatorhost/internal/project"
)

const localCheck = "local run"

// podOnly finds what the manifests ask for and a local process does not get.
func podOnly(p *project.Project) []Finding {
	var findings []Finding
	pod := p.Deployment.Spec.Template.Spec
	for _, c := range slices.Concat(pod.InitContainers, pod.Containers) {
		if c.Name != p.Container().Name {
			findings = append(findings, note(localCheck, fmt.Sprintf("the container %q does not run locally", c.Name),
				"if the operator depends on it, run it yourself, or deploy to kind"))
		}
	}
	for _, o := range manifest.Select(p.Objects, manifest.APIService) {
		findings = append(findings,
			note(localCheck, fmt.Sprintf("%s: %s is not routed to a local process", o.Source, o), "deploy to kind to use that API"))
	}
	return findings
}

// hasPodFiles reports whether a run would give the process its pod's files.
func hasPodFiles(run *model.Run) bool {
	return (run == nil || !run.NoPodFiles) && mountns.Available("/var/run/secrets") == nil
}

// inClusterCode finds, in the project's own packages, what only a pod has.
// These are notes, since the code may well have a way round that we cannot see.
func inClusterCode(folders []string) []Finding {
	var findings, inCluster []Finding
	readsKubeconfig := false
	files := token.NewFileSet()
	for _, dir := range folders {
		for _, path := range gobuild.SourceFiles(dir) {
			file, err := parser.ParseFile(files, path, nil, parser.SkipObjectResolution)
			if err != nil {
				continue
			}
			for node := range ast.Preorder(file) {
				switch node := node.(type) {
				case *ast.BasicLit:
					if strings.Contains(node.Value, "/secrets/kubernetes.io/serviceaccount") && !fallsBack(file, node) {
						findings = append(findings,
							note(localCheck, fmt.Sprintf("%s names a pod's file, which a local process does not get here", files.Position(node.Pos())),
								"make sure that the code falls back to POD_NAMESPACE and the kubeconfig, which a run sets, or run with --in-pod"))
					}
				case *ast.SelectorExpr:
					readsKubeconfig = readsKubeconfig || slices.Contains(kubeconfigReaders, node.Sel.Name)
					if node.Sel.Name == "InClusterConfig" {
						inCluster = append(inCluster, note(localCheck,
							fmt.Sprintf("%s asks for the in-cluster configuration, which a local process does not get here", files.Position(node.Pos())),
							"have the code read KUBECONFIG or take --kubeconfig, as clientcmd does, or run with --in-pod"))
					}
				}
			}
		}
	}
	if readsKubeconfig {
		return findings
	}
	return append(findings, inCluster...)
}

var kubeconfigReaders = []string{
	"BuildConfigFromFlags", "NewNonInteractiveDeferredLoadingClientConfig", "NewDefaultClientConfigLoadingRules",
	"GetConfigOrDie", "GetConfig", "GetConfigWithContext", "ToRESTConfig",
}

// fallsBack reports whether code that names a pod's file shows another way: its file reads the environment, or its function cannot fail.
func fallsBack(file *ast.File, literal *ast.BasicLit) bool {
	if mentions(file, "Getenv", "LookupEnv") {
		return true
	}
	for _, declaration := range file.Decls {
		if function, ok := declaration.(*ast.FuncDecl); ok && function.Pos() <= literal.Pos() && literal.End() <= function.End() {
			return !mentions(function, "error", "panic", "Exit", "Fatal", "Fatalf")
		}
	}
	return false
}

func mentions(root ast.Node, names ...string) bool {
	for node := range ast.Preorder(root) {
		if name, ok := node.(*ast.Ident); ok && slices.Contains(names, name.Name) {
			return true
		}
	}
	return false
}
