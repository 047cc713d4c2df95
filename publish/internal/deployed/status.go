package deployed

import (
	"context"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/operatorhost/operatorhost/publish/internal/helmrelease"
)

// Status is a release's last revision, and its workloads as they are now.
type Status struct {
	helmrelease.Location
	Revision int `json:"revision"`
	// State is Helm's word, such as "deployed" or "failed".
	State     string           `json:"state"`
	Since     time.Time        `json:"since"`
	Workloads []WorkloadStatus `json:"workloads"`
}

// WorkloadStatus goes by the pods' probes, and not by which of them leads.
type WorkloadStatus struct {
	Name   string `json:"name"`
	Object string `json:"object"`
	// State is "ready", "not-ready", "stopped" for no replicas, or "missing".
	State     string `json:"state"`
	Wanted    int32  `json:"wanted"`
	Available int32  `json:"available"`
	Restarts  int32  `json:"restarts"`
	// Images are those that its pods run.
	Images  []string `json:"images,omitempty"`
	Message string   `json:"message,omitempty"`
}

// ReadStatus changes nothing.
func ReadStatus(ctx context.Context, in Input, environment string) (*Status, error) {
	r, err := Open(ctx, in, environment)
	if err != nil {
		return nil, err
	}
	defer r.Close(ctx)
	workloads, err := r.workloads(ctx)
	if err != nil {
		return nil, err
	}
	status := &Status{Location: r.Location, Revision: r.Last.Number, State: string(r.Last.Status), Since: r.Last.Started, Workloads: []WorkloadStatus{}}
	for _, w := range workloads {
		s, err := r.statusOf(ctx, w)
		if err != nil {
			return nil, fmt.Errorf("reading the %s of %s: %w", w.Workload, r, err)
		}
		status.Workloads = append(status.Workloads, s)
	}
	return status, nil
}

func (r *Release) statusOf(ctx context.Context, w workload) (WorkloadStatus, error) {
	seen, err := w.Observe(ctx, r.Kube.Typed)
	s := WorkloadStatus{Name: w.name, Object: w.String(), Wanted: seen.Wanted, Available: seen.Available}
	switch {
	case apierrors.IsNotFound(err):
		s.State, s.Message = "missing", fmt.Sprintf("the %s has been deleted: deploy again", w.Workload)
	case err != nil:
		return s, err
	case seen.Wanted == 0:
		s.State = "stopped"
	case seen.Complete:
		s.State = "ready"
	default:
		s.State, s.Message = "not-ready", seen.Problem
	}
	for _, pod := range seen.Pods {
		for _, c := range pod.Status.ContainerStatuses {
			s.Restarts += c.RestartCount
		}
		for _, c := range pod.Spec.Containers {
			if !slices.Contains(s.Images, c.Image) {
				s.Images = append(s.Images, c.Image)
			}
		}
	}
	return s, nil
}
