package cluster

import (
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/client-go/gentype"
	"k8s.io/client-go/rest"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// PolicyClient has the verbs of a generated client, and works with [Edit].
type PolicyClient = *gentype.ClientWithList[*v1alpha1.IsolationPolicy, *v1alpha1.IsolationPolicyList]

// Policies returns the administrator's client for the policies of a namespace.
func (c *Cluster) Policies(namespace string) PolicyClient {
	return gentype.NewClientWithList(v1alpha1.Plural, c.policies.client, c.policies.parameters, namespace,
		func() *v1alpha1.IsolationPolicy { return &v1alpha1.IsolationPolicy{} },
		func() *v1alpha1.IsolationPolicyList { return &v1alpha1.IsolationPolicyList{} })
}

type policyREST struct {
	client     rest.Interface
	parameters runtime.ParameterCodec
}

func newPolicyREST(admin *rest.Config) (policyREST, error) {
	scheme := runtime.NewScheme()
	if err := v1alpha1.AddToScheme(scheme); err != nil {
		return policyREST{}, err
	}
	config := rest.CopyConfig(admin)
	config.APIPath = "/apis"
	config.GroupVersion = new(v1alpha1.GroupVersion())
	config.NegotiatedSerializer = serializer.NewCodecFactory(scheme).WithoutConversion()
	client, err := rest.RESTClientFor(config)
	return policyREST{client: client, parameters: runtime.NewParameterCodec(scheme)}, err
}
