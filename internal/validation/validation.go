// Package validation checks a policy against the CRD without an API server,
// for policies that are in a scheduler profile or a file.
package validation

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	openapi "k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"sigs.k8s.io/json"
	"sigs.k8s.io/yaml"

	"bulkhead.dev/bulkhead/manifests"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// Validator holds the CRD's compiled rules. It is safe for concurrent use.
type Validator struct {
	structural *schema.Structural
	openAPI    openapi.SchemaValidator
	rules      *cel.Validator
}

// New compiles the rules of the CRD that this binary was built with.
func New() (*Validator, error) {
	var crd apiextensionsv1.CustomResourceDefinition
	if err := yaml.UnmarshalStrict(manifests.CRD(), &crd); err != nil {
		return nil, fmt.Errorf("reading the CRD: %w", err)
	}
	var props apiextensions.JSONSchemaProps
	if err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(crd.Spec.Versions[0].Schema.OpenAPIV3Schema, &props, nil); err != nil {
		return nil, fmt.Errorf("converting the CRD's schema: %w", err)
	}
	structural, err := schema.NewStructural(&props)
	if err != nil {
		return nil, fmt.Errorf("the CRD's schema is not structural: %w", err)
	}
	openAPI, _, err := openapi.NewSchemaValidator(&props)
	if err != nil {
		return nil, fmt.Errorf("compiling the CRD's schema: %w", err)
	}
	return &Validator{structural, openAPI, cel.NewValidator(structural, true, celconfig.PerCallLimit)}, nil
}

// Decode returns the policy that the API server would store on create: with
// defaults, and without status. It needs metadata.name, but no namespace,
// apiVersion or kind. An error names every field at fault.
func (v *Validator) Decode(ctx context.Context, policyJSON []byte) (*v1alpha1.IsolationPolicy, error) {
	return v.decode(ctx, policyJSON, nil)
}

// DecodeUpdate is Decode for a policy that replaces old. It also applies the
// rules that protect settled members, and the result has old's status.
func (v *Validator) DecodeUpdate(ctx context.Context, policyJSON []byte, old *v1alpha1.IsolationPolicy) (*v1alpha1.IsolationPolicy, error) {
	oldObject, err := runtime.DefaultUnstructuredConverter.ToUnstructured(old)
	if err != nil {
		return nil, err
	}
	policy, err := v.decode(ctx, policyJSON, oldObject)
	if err != nil {
		return nil, err
	}
	policy.Status = *old.Status.DeepCopy()
	return policy, nil
}

// decode takes old as any, because CEL tells a create by an untyped nil.
func (v *Validator) decode(ctx context.Context, policyJSON []byte, old any) (*v1alpha1.IsolationPolicy, error) {
	var object map[string]any
	if err := json.UnmarshalCaseSensitivePreserveInts(policyJSON, &object); err != nil {
		return nil, fmt.Errorf("a policy must be a JSON object: %w", err)
	}
	if object == nil {
		return nil, errors.New("a policy must be a JSON object, not null")
	}
	delete(object, "status")

	errs := slices.Concat(checkType(object), checkMetadata(object), v.prune(object))
	defaulting.PruneNonNullableNullsWithoutDefaults(object, v.structural)
	defaulting.Default(object, v.structural)
	errs = append(errs, openapi.ValidateCustomResource(nil, object, v.openAPI)...)
	errs = append(errs, listtype.ValidateListSetsAndMaps(nil, v.structural, object)...)
	if len(errs) == 0 {
		// The CEL rules assume an object that fits the schema.
		errs, _ = v.rules.Validate(ctx, nil, v.structural, object, old, celconfig.RuntimeCELCostBudget)
	}
	if len(errs) > 0 {
		return nil, errs.ToAggregate()
	}

	policy := &v1alpha1.IsolationPolicy{}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object, policy); err != nil {
		return nil, err
	}
	policy.SetGroupVersionKind(v1alpha1.GroupVersion().WithKind(v1alpha1.Kind))
	return policy, nil
}

func (v *Validator) prune(object map[string]any) field.ErrorList {
	return unknownFields(pruning.PruneWithOptions(object, v.structural, true, schema.UnknownFieldPathOptions{TrackUnknownFieldPaths: true}))
}

func checkType(object map[string]any) (errs field.ErrorList) {
	for _, want := range [][2]string{{"apiVersion", v1alpha1.GroupVersion().String()}, {"kind", v1alpha1.Kind}} {
		if got, set := object[want[0]]; set && got != want[1] {
			errs = append(errs, field.NotSupported(field.NewPath(want[0]), got, want[1:]))
		}
	}
	return errs
}

func checkMetadata(object map[string]any) field.ErrorList {
	path := field.NewPath("metadata")
	meta, found, unknown, err := objectmeta.GetObjectMetaWithOptions(object, objectmeta.ObjectMetaOptions{ReturnUnknownFieldPaths: true})
	if err != nil {
		return field.ErrorList{field.Invalid(path, field.OmitValueType{}, err.Error())}
	}
	if !found {
		return field.ErrorList{field.Required(path.Child("name"), "")}
	}
	return append(unknownFields(unknown), apivalidation.ValidateObjectMeta(meta, meta.Namespace != "", apivalidation.NameIsDNSSubdomain, path)...)
}

func unknownFields(paths []string) (errs field.ErrorList) {
	for _, path := range paths {
		errs = append(errs, field.Forbidden(field.NewPath(path), "unknown field"))
	}
	return errs
}
