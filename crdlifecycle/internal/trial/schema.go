package trial

import (
	"context"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel/model"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"k8s.io/apiserver/pkg/cel/common"
)

// schema does to an object what an API server does that has this schema.
type schema struct {
	structure *structural.Structural
	openAPI   validation.SchemaValidator
	// rules is nil if there are none.
	rules *cel.Validator
}

func compile(source *apiextensionsv1.JSONSchemaProps) (*schema, error) {
	var internal apiextensions.JSONSchemaProps
	if err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(source, &internal, nil); err != nil {
		return nil, err
	}
	structure, err := structural.NewStructural(&internal)
	if err != nil {
		return nil, err
	}
	if err := defaulting.PruneDefaults(structure); err != nil {
		return nil, err
	}
	openAPI, _, err := validation.NewSchemaValidator(&internal)
	if err != nil {
		return nil, err
	}
	return &schema{structure: structure, openAPI: openAPI, rules: cel.NewValidator(structure, true, celconfig.PerCallLimit)}, nil
}

// read returns a stored object as the server would serve it.
func (s *schema) read(stored object) (object, *field.Error) {
	o := runtime.DeepCopyJSON(stored)
	pruning.Prune(o, s.structure, true)
	defaulting.PruneNonNullableNullsWithoutDefaults(o, s.structure)
	err := objectmeta.Coerce(nil, o, s.structure, false, true)
	defaulting.Default(o, s.structure)
	return o, err
}

// validate returns all that is wrong with an object.
func (s *schema) validate(ctx context.Context, o object) field.ErrorList {
	errs := validation.ValidateCustomResource(nil, o, s.openAPI)
	errs = append(errs, objectmeta.Validate(ctx, nil, o, s.structure, false)...)
	errs = append(errs, listtype.ValidateListSetsAndMaps(nil, s.structure, o)...)
	return s.addRuleErrors(ctx, errs, o)
}

// validateEdit returns what the server would refuse in an update of the object's other fields. It ratchets: a value that the
// update leaves alone may stay wrong, and so may a list's keys, but the objects around the edit must be right.
func (s *schema) validateEdit(ctx context.Context, o object) field.ErrorList {
	earlier := runtime.DeepCopyJSON(o)
	editEveryObject(earlier)
	edit := common.NewCorrelatedObject(o, earlier, &model.Structural{Structural: s.structure})
	errs := validation.ValidateCustomResourceUpdate(nil, o, earlier, s.openAPI, validation.WithRatcheting(edit))
	errs = append(errs, objectmeta.Validate(ctx, nil, o, s.structure, false)...)
	return s.addRuleErrors(ctx, errs, o, cel.WithRatcheting(edit))
}

func (s *schema) addRuleErrors(ctx context.Context, errs field.ErrorList, o object, options ...cel.Option) field.ErrorList {
	for _, err := range errs {
		// A rule that reads such a value would only fail for the same reason.
		if undecodable(err) {
			return errs
		}
	}
	if s.rules == nil {
		return errs
	}
	broken, _ := s.rules.Validate(ctx, nil, s.structure, o, o, celconfig.RuntimeCELCostBudget, options...)
	return append(errs, broken...)
}

func editEveryObject(value any) {
	switch value := value.(type) {
	case object:
		for _, child := range value {
			editEveryObject(child)
		}
		value["\x00edited"] = true
	case []any:
		for _, item := range value {
			editEveryObject(item)
		}
	}
}
