package main

import (
	"context"
	"errors"
	"time"

	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/flowcontrol"
	"k8s.io/kubernetes/pkg/controller/cronjob"
	"k8s.io/kubernetes/pkg/controller/daemon"
	"k8s.io/kubernetes/pkg/controller/deployment"
	"k8s.io/kubernetes/pkg/controller/endpoint"
	"k8s.io/kubernetes/pkg/controller/endpointslice"
	"k8s.io/kubernetes/pkg/controller/job"
	"k8s.io/kubernetes/pkg/controller/replicaset"
	"k8s.io/kubernetes/pkg/controller/statefulset"
	"k8s.io/kubernetes/pkg/controller/ttlafterfinished"
)

// sliceSize is Kubernetes' default.
const sliceSize = 100

// startWorkloads runs Kubernetes' own workload controllers, and a node for their pods.
func startWorkloads(ctx context.Context, config *rest.Config) error {
	client, err := kubernetes.NewForConfig(config)
	if err != nil {
		return err
	}
	factory := informers.NewSharedInformerFactory(client, 0)
	core, apps, batch := factory.Core().V1(), factory.Apps().V1(), factory.Batch().V1()

	deployments, deploymentsErr := deployment.NewDeploymentController(ctx, apps.Deployments(), apps.ReplicaSets(), core.Pods(), client)
	daemons, daemonsErr := daemon.NewDaemonSetsController(ctx, apps.DaemonSets(), apps.ControllerRevisions(), core.Pods(), core.Nodes(),
		client, flowcontrol.NewBackOff(time.Second, 15*time.Minute))
	// The last two informers are for gang scheduling, whose feature gate is off.
	jobs, jobsErr := job.NewController(ctx, client, core.Pods(), batch.Jobs(), nil, nil)
	cronJobs, cronJobsErr := cronjob.NewControllerV2(ctx, batch.Jobs(), batch.CronJobs(), client)
	if err := errors.Join(deploymentsErr, daemonsErr, jobsErr, cronJobsErr, startNode(ctx, client, core)); err != nil {
		return err
	}
	controllers := []interface{ Run(context.Context, int) }{
		deployments, daemons, jobs, cronJobs,
		replicaset.NewReplicaSetController(ctx, apps.ReplicaSets(), core.Pods(), client, replicaset.BurstReplicas),
		statefulset.NewStatefulSetController(ctx, core.Pods(), apps.StatefulSets(), core.PersistentVolumeClaims(), apps.ControllerRevisions(), client),
		endpoint.NewEndpointController(ctx, core.Pods(), core.Services(), core.Endpoints(), client, 0),
		endpointslice.NewController(ctx, core.Pods(), core.Services(), core.Nodes(), factory.Discovery().V1().EndpointSlices(), sliceSize, client, 0),
		ttlafterfinished.New(ctx, batch.Jobs(), client),
	}
	factory.Start(ctx.Done())
	for _, controller := range controllers {
		go controller.Run(ctx, workers)
	}
	return nil
}
