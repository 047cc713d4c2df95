// Export prints resources of the platform as manifests.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"

	"sigs.k8s.io/yaml"

	"github.com/operatorhost/operatorhost/samples/controlplane/internal/manifest"
	"github.com/operatorhost/operatorhost/samples/controlplane/internal/platform"
)

func main() {
	var ref platform.Ref
	flag.StringVar(&ref.Org, "org", "", "The org.")
	flag.StringVar(&ref.GVC, "gvc", "", "The GVC, for a kind that lives in one.")
	flag.Parse()
	ref.Kind, ref.Name = flag.Arg(0), flag.Arg(1)
	if err := export(context.Background(), ref); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func export(ctx context.Context, ref platform.Ref) error {
	api := platform.HTTP{
		URL:   os.Getenv("CPLN_API_URL"),
		Token: func(context.Context, string) (string, error) { return os.Getenv("CPLN_TOKEN"), nil },
	}
	if api.URL == "" || ref.Kind == "" || flag.NArg() > 2 || ref.Validate() != nil {
		return errors.New("usage: CPLN_API_URL=URL CPLN_TOKEN=TOKEN export --org ORG [--gvc GVC] KIND [NAME]")
	}
	found, err := api.Get(ctx, ref)
	if err != nil {
		return err
	}
	items := []any{found}
	if ref.Name == "" {
		items, _ = found["items"].([]any)
	}
	for _, item := range items {
		resource, _ := item.(platform.Resource)
		ref.Name, _ = resource["name"].(string)
		o, err := manifest.Export(ref, resource)
		if err != nil {
			return err
		}
		text, err := yaml.Marshal(o)
		if err != nil {
			return err
		}
		fmt.Printf("---\n%s", text)
	}
	return nil
}
