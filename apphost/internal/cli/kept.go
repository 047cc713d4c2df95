package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"al.essio.dev/pkg/shellescape"
	"github.com/spf13/cobra"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/operatorhost/operatorhost/environments"
	"github.com/operatorhost/operatorhost/internal/control"
)

// kept returns nil where there is no kept cluster, or no way to tell, as on a machine without Docker.
func (c connector) kept(ctx context.Context, environment string) *environments.KeptCluster {
	keeper, ok := c.providers[environment].(environments.Keeper)
	if !ok {
		return nil
	}
	kept, _ := keeper.Kept(ctx, c.Request(ctx, environment, environments.ForExisting))
	return kept
}

// nameKeptClusters says what a plain clean leaves. It looks in one environment, or with "" in all.
func nameKeptClusters(ctx context.Context, s session, only string) {
	var named []string
	for _, env := range s.app.Environments {
		if only != "" && env.Name != only {
			continue
		}
		kept := s.connector.kept(ctx, env.Name)
		if kept == nil || slices.Contains(named, kept.Description) {
			continue
		}
		named = append(named, kept.Description)
		command := slices.Concat([]string{"apphost", "clean", "--delete-cluster", "--environment=" + env.Name}, s.console.HostFlags)
		s.console.Progress.Infof("The %s is kept. To delete it: %s", kept.Description, shellescape.QuoteCommand(command))
	}
}

// printKeptKubeconfig is the kubeconfig command when there is no run.
func printKeptKubeconfig(cmd *cobra.Command, s session, args []string) error {
	ctx := cmd.Context()
	for _, env := range s.app.Environments {
		if len(args) > 0 && env.Name != args[0] {
			continue
		}
		if kept := s.connector.kept(ctx, env.Name); kept == nil || !kept.Running {
			continue
		}
		cluster, err := s.connector.Connect(ctx, s.connector.Request(ctx, env.Name, environments.ForExisting))
		if err != nil {
			return err
		}
		data, err := clientcmd.Write(*cluster.Kubeconfig)
		if err == nil {
			_, err = fmt.Fprintf(results(cmd), "%s", data)
		}
		return errors.Join(err, cluster.Close(ctx))
	}
	return control.ErrNotRunning
}
