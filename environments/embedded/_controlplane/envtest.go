package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	_ "time/tzdata" // A CronJob's time zone is checked, also on a machine that has no zones.

	"github.com/spf13/pflag"
	"go.etcd.io/etcd/server/v3/etcdmain"
	"go.etcd.io/etcd/server/v3/storage/wal"
	genericserver "k8s.io/apiserver/pkg/server"
	utilfeature "k8s.io/apiserver/pkg/util/feature"
	cliflag "k8s.io/component-base/cli/flag"
	"k8s.io/component-base/cli/globalflag"
	"k8s.io/component-base/logs"
	logsapi "k8s.io/component-base/logs/api/v1"
	_ "k8s.io/component-base/logs/json/register" // for --logging-format=json
	"k8s.io/component-base/version/verflag"
	"k8s.io/kubernetes/cmd/kube-apiserver/app/options"
	"k8s.io/kubernetes/plugin/pkg/admission/storage/storageobjectinuseprotection"
)

// runForEnvtest acts as the stock program of that name, with the arguments that envtest gives it.
func runForEnvtest(ctx context.Context, s settings, program string, args []string) error {
	switch program {
	case "etcd":
		go exitWithParent(s.parent, flagValue(args, "data-dir"))
		runEtcd(args)
		return errors.New("etcd has ended")
	case "kube-apiserver":
		go exitWithParent(s.parent, flagValue(args, "cert-dir"))
		err := runAPIServer(ctx, s, args)
		recordStart(err)
		return err
	}
	return fmt.Errorf("it cannot act as %q", program)
}

// recordStart adds a line of JSON to the file from which "apphost envtest" reports, since envtest discards a program's output.
func recordStart(failure error) {
	file, err := os.OpenFile(os.Getenv("APPHOST_ENVTEST_STARTS"), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return // An IDE's test has no such file.
	}
	defer file.Close()
	var start struct {
		Error string `json:"error,omitempty"`
	}
	if failure != nil {
		start.Error = failure.Error()
	}
	_ = json.NewEncoder(file).Encode(start)
}

// flagValue reads a flag in the form in which envtest writes them all.
func flagValue(args []string, name string) string {
	for _, arg := range slices.Backward(args) {
		if value, found := strings.CutPrefix(arg, "--"+name+"="); found {
			return value
		}
	}
	return ""
}

func runEtcd(args []string) {
	debug.SetGCPercent(100)
	wal.SegmentSizeBytes = walSegmentSize
	// With its default timeouts, a lone member takes up to a second to elect itself. Each of the two limits the other.
	if flagValue(args, "heartbeat-interval") == "" && flagValue(args, "election-timeout") == "" {
		args = append([]string{"--heartbeat-interval=10", "--election-timeout=50"}, args...)
	}
	etcdmain.Main(append([]string{"etcd"}, args...))
}

func runAPIServer(ctx context.Context, s settings, args []string) error {
	opts, err := suiteOptions(s, args)
	if err != nil {
		return err
	}
	config, err := apiServerConfig(ctx, opts)
	if err != nil {
		return err
	}
	if s.simulateNodes {
		keepOffTheNetwork(config)
	}
	_, err = serve(ctx, config, func(hook genericserver.PostStartHookContext) error {
		err := bootstrap(hook)
		if err == nil && s.simulateNodes {
			err = startWorkloads(ctx, hook.LoopbackClientConfig)
		}
		if err == nil && s.controllers {
			err = startDeletion(ctx, hook.LoopbackClientConfig)
		}
		recordStart(err)
		go releaseWhenIdle()
		return err
	})
	if err != nil {
		return err
	}
	<-ctx.Done()
	return ctx.Err()
}

// suiteOptions parses the suite's flags as kube-apiserver does, and adds ours where the suite has said nothing.
func suiteOptions(s settings, args []string) (*options.ServerRunOptions, error) {
	opts, flags := apiServerOptions()
	verflag.AddFlags(flags)
	globalflag.AddGlobalFlags(flags, flags.Name(), logs.SkipLoggingConfigurationFlags())
	flags.SetNormalizeFunc(cliflag.WordSepNormalizeFunc)
	if err := flags.Parse(args); err != nil {
		return nil, err
	}
	verflag.PrintAndExitIfRequested()
	if help, _ := flags.GetBool("help"); help {
		fmt.Print(flags.FlagUsages())
		os.Exit(0)
	}
	if err := setDefaults(flags, s); err != nil {
		return nil, err
	}
	// With no controller to lift it, this plugin's finalizer would keep a namespace with a claim for good.
	plugins := opts.Admission.GenericAdmission
	if s.controllers && !slices.Contains(plugins.EnablePlugins, storageobjectinuseprotection.PluginName) {
		plugins.DisablePlugins = append(plugins.DisablePlugins, storageobjectinuseprotection.PluginName)
	}
	if err := opts.GenericServerRunOptions.ComponentGlobalsRegistry.Set(); err != nil {
		return nil, err
	}
	return opts, logsapi.ValidateAndApply(opts.Logs, utilfeature.DefaultFeatureGate)
}

// setDefaults takes a few of apiServerFlags, which has the reasons.
func setDefaults(flags *pflag.FlagSet, s settings) error {
	defaults := map[string]string{"enable-aggregator-routing": "true", "watch-cache": "false", "enable-priority-and-fairness": "false"}
	if s.simulateNodes {
		defaults["kubelet-preferred-address-types"] = "InternalIP"
	}
	if s.kubernetes != "" {
		defaults["emulated-version"] = s.kubernetes
	}
	for name, value := range defaults {
		if flags.Changed(name) {
			continue
		}
		if err := flags.Set(name, value); err != nil {
			return err
		}
	}
	return nil
}
