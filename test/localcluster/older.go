package localcluster

import (
	"os"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

// controlPlaneVariable names a folder with an older kube-apiserver, kube-controller-manager and kube-scheduler to run.
const controlPlaneVariable = "CONTROL_PLANE"

// loadCRDs reads OpenShift's CRDs. For an older control plane it drops their CEL rules, which call functions that it lacks.
func loadCRDs(files []string) ([]*apiextensionsv1.CustomResourceDefinition, error) {
	options := envtest.CRDInstallOptions{Paths: files}
	if err := envtest.ReadCRDFiles(&options); err != nil {
		return nil, err
	}
	if os.Getenv(controlPlaneVariable) != "" {
		for _, crd := range options.CRDs {
			for _, version := range crd.Spec.Versions {
				dropCELRules(version.Schema.OpenAPIV3Schema)
			}
		}
	}
	return options.CRDs, nil
}

func dropCELRules(schema *apiextensionsv1.JSONSchemaProps) {
	if schema == nil {
		return
	}
	schema.XValidations = nil
	for name, property := range schema.Properties {
		dropCELRules(&property)
		schema.Properties[name] = property
	}
	if schema.Items != nil {
		dropCELRules(schema.Items.Schema)
	}
	if schema.AdditionalProperties != nil {
		dropCELRules(schema.AdditionalProperties.Schema)
	}
}
