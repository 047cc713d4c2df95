package controller

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/operatorhost/operatorhost/samples/controlplane/internal/manifest"
)

const ownerLabel = "cpln.io/owner"

var childKinds = map[string][]string{
	"workload":  {"deployment", "deploymentversion", "containerstatus", "jobexecutionstatus"},
	"volumeset": {"volumesetstatuslocation", "persistentvolumestatus"},
}

// syncChildren keeps one child for each part that the platform last streamed, and no other.
func (s *Sync) syncChildren(ctx context.Context, parent *unstructured.Unstructured) error {
	if childKinds[s.Kind] == nil {
		return nil
	}
	parts, known := s.streams.follow(s.Platform, parent)
	if !known {
		return nil
	}
	for _, kind := range childKinds[s.Kind] {
		wanted := map[string]bool{}
		for _, part := range parts {
			if part.Kind != kind {
				continue
			}
			child := owned(parent, kind, part.Name+"."+parent.GetName())
			child.Object["status"], wanted[child.GetName()] = part.Status, true
			if err := s.apply(ctx, child); err != nil {
				return err
			}
		}
		children := &unstructured.UnstructuredList{Object: manifest.Custom(kind + "List").Object}
		mine := client.MatchingLabels{ownerLabel: string(parent.GetUID())}
		if err := s.Client.List(ctx, children, client.InNamespace(parent.GetNamespace()), mine); err != nil {
			return err
		}
		for _, child := range children.Items {
			if wanted[child.GetName()] {
				continue
			}
			if err := s.Client.Delete(ctx, &child); client.IgnoreNotFound(err) != nil {
				return err
			}
		}
	}
	return nil
}
