# Stand-ins for the CRDs of OLM and OpenShift Virtualization. In a real cluster, PackageManifest is an aggregated API.
apiVersion: v1
kind: List
items:
  - apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: subscriptions.operators.coreos.com}
    spec:
      group: operators.coreos.com
      scope: Namespaced
      names: {kind: Subscription, plural: subscriptions}
      versions:
        - name: v1alpha1
          served: true
          storage: true
          subresources: {status: {}}
          schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
  - apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: installplans.operators.coreos.com}
    spec:
      group: operators.coreos.com
      scope: Namespaced
      names: {kind: InstallPlan, plural: installplans}
      versions:
        - name: v1alpha1
          served: true
          storage: true
          subresources: {status: {}}
          schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
  - apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: catalogsources.operators.coreos.com}
    spec:
      group: operators.coreos.com
      scope: Namespaced
      names: {kind: CatalogSource, plural: catalogsources}
      versions:
        - name: v1alpha1
          served: true
          storage: true
          subresources: {status: {}}
          schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
  - apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: packagemanifests.packages.operators.coreos.com}
    spec:
      group: packages.operators.coreos.com
      scope: Namespaced
      names: {kind: PackageManifest, plural: packagemanifests}
      versions:
        - name: v1
          served: true
          storage: true
          subresources: {status: {}}
          schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
  - apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: hyperconvergeds.hco.kubevirt.io}
    spec:
      group: hco.kubevirt.io
      scope: Namespaced
      names: {kind: HyperConverged, plural: hyperconvergeds}
      versions:
        - name: v1beta1
          served: true
          storage: true
          subresources: {status: {}}
          schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
  - apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: virtualmachineinstances.kubevirt.io}
    spec:
      group: kubevirt.io
      scope: Namespaced
      names: {kind: VirtualMachineInstance, plural: virtualmachineinstances}
      versions:
        - name: v1
          served: true
          storage: true
          subresources: {status: {}}
          schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
