package v1alpha1

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"k8s.io/apimachinery/pkg/util/intstr"
)

// Validate checks what the schema does not.
func (o *OmniCluster) Validate() error {
	err := o.Spec.validate()
	for i, m := range o.Spec.Kubernetes.Manifests {
		err = errors.Join(err, validateSource(fmt.Sprintf("spec.kubernetes.manifests[%d]", i), m.File, len(m.Inline) > 0))
	}
	return err
}

// Validate checks what the schema does not.
func (o *OmniControlPlane) Validate() error { return o.Spec.validate() }

// Validate checks what the schema does not.
func (o *OmniWorkers) Validate() error {
	if o.RemoteName() == "control-planes" {
		return errors.New("the name control-planes is reserved: set spec.workerSetName to another")
	}
	return o.Spec.validate()
}

// Validate checks what the schema does not.
func (o *OmniMachine) Validate() error { return o.Spec.validate() }

// Validate checks what the schema does not.
func (o *OmniKubeconfigExport) Validate() error {
	if account := o.Spec.ServiceAccount; slices.Contains(account.Groups, "system:masters") && !account.AllowClusterAdmin {
		return errors.New("the group system:masters bypasses RBAC: use another, or set spec.serviceAccount.allowClusterAdmin")
	}
	if o.Spec.RenewBefore.Duration >= o.Spec.TTL.Duration {
		return errors.New("spec.renewBefore must be less than spec.ttl")
	}
	return nil
}

func (s MachineSet) validate() error {
	if (len(s.Machines) > 0) == (s.MachineClass != nil) {
		return errors.New("set exactly one of spec.machines and spec.machineClass")
	}
	if class := s.MachineClass; class != nil && (class.Size.IntVal < 0 || class.Size.Type == intstr.String && class.Size.StrVal != "unlimited") {
		return errors.New(`spec.machineClass.size must be a count or "unlimited"`)
	}
	return s.MachineConfig.validate()
}

func (c MachineConfig) validate() (err error) {
	for i, patch := range c.Patches {
		err = errors.Join(err, validateSource(fmt.Sprintf("spec.patches[%d]", i), patch.File, patch.Inline != nil))
	}
	return err
}

func validateSource(field, file string, inline bool) error {
	switch {
	case (file != "") == inline:
		return fmt.Errorf("%s: set exactly one of file and inline", field)
	case file != "" && !filepath.IsLocal(file):
		return fmt.Errorf("%s: file must be a relative path inside the cluster's templateRoot", field)
	}
	return nil
}
