// Package publish turns operators into a Helm chart or plain YAML, and deploys
// that chart. An AppHost uses only its options:
//
//	app.AddOperator("operator", "..").
//		PublishAsKubernetesOperator(prod, publish.WithServiceAccount("operator"))
//
// # Targets
//
// A target is one thing to publish. Each environment that operators are published
// to is a target, whose format is a chart with all of those operators and the Go
// apps and containers beside them. Each operator that is published as plain YAML is
// a target of its own. A target's manifests are read and the options applied once,
// into a bundle, and the format turns the bundle into files. So the formats agree
// with each other, and deploy installs exactly the chart that publish writes.
//
// # Publish
//
// [Write] builds every target in memory, and only then replaces each target's
// folder. It needs no cluster. It refuses a CRD that an API server would refuse, and
// can compare the API and the rights with an earlier state.
//
// # Release
//
// [Release] builds the images, pins the chart, a single install.yaml and any OLM
// bundle to their digests, and adds the documents that go with a version. Only when
// all is built, and no registry has the version with other content, does it push.
//
// # Deploy
//
// [Deploy] is five steps, each of which hands its result to the next:
//
//	plan     reads the manifests, makes the chart and finds the parameters' values
//	build    compiles the images, before a cluster is created if there is none
//	check    renders the chart against the cluster, and refuses what is somebody else's
//	deliver  pushes the images to a registry, or loads them into the nodes
//	apply    installs or upgrades the release, waits for it, and undoes it if it fails
//
// Stored objects are tried against each changed CRD before any write, and again
// before apply. Prerequisites are installed just before the check, which looks for
// the kinds that they bring. [DryRun] stops after the check, and returns a diff of
// each object.
//
// # Destroy
//
// [Destroy] surveys the release, says what goes, what stays and what will be
// stranded, asks, and uninstalls it. It refuses any cluster but the one that Deploy
// recorded. CRDs and their instances stay unless it is told otherwise, and a namespace always does.
//
// These functions are for the apphost package, which parses the flags and prints
// the results. No other module can call them.
package publish
