package e2e

import (
	"fmt"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/test/localcluster"
)

// part adds a workload or a budget to a site.
type part func(*site)

// podsReady is the state of pods that ask for no other.
const podsReady = ""

// template counts the pods that will be made from it. Each has the labels app=web and part=name.
func (s *site) template(name string, count int32, state string) corev1.PodTemplateSpec {
	s.pods += int(count)
	return corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{
			Labels: map[string]string{"app": "web", "part": name}, Annotations: map[string]string{localcluster.PodStateAnnotation: state},
		},
		Spec: corev1.PodSpec{
			NodeSelector: map[string]string{siteLabel: s.name}, Containers: []corev1.Container{{Name: "main", Image: "registry.example.com/web:1"}},
		},
	}
}

func (s *site) add(name string, object client.Object) {
	object.SetNamespace(s.name)
	object.SetName(name)
	s.workloads = append(s.workloads, object)
}

func selecting(key, value string) *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: map[string]string{key: value}}
}

func deployment(name string, replicas int32, state string) part {
	return func(s *site) {
		s.add(name, &appsv1.Deployment{Spec: appsv1.DeploymentSpec{
			Replicas: &replicas, Selector: selecting("part", name), Template: s.template(name, replicas, state),
		}})
	}
}

// statefulSet has two pods.
func statefulSet() part {
	replicas := int32(2)
	return func(s *site) {
		s.add("db", &appsv1.StatefulSet{Spec: appsv1.StatefulSetSpec{
			Replicas: &replicas, Selector: selecting("part", "db"), Template: s.template("db", replicas, podsReady),
		}})
	}
}

// daemonSet has a pod on both nodes.
func daemonSet(s *site) {
	s.add("agent", &appsv1.DaemonSet{Spec: appsv1.DaemonSetSpec{Selector: selecting("part", "agent"), Template: s.template("agent", 2, podsReady)}})
}

func job(state string) part {
	return func(s *site) {
		template := s.template("batch", 1, state)
		template.Spec.RestartPolicy = corev1.RestartPolicyNever
		s.add("batch", &batchv1.Job{Spec: batchv1.JobSpec{Template: template}})
	}
}

func ownerlessPod(name string) part {
	return func(s *site) {
		template := s.template(name, 1, podsReady)
		s.add(name, &corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec})
	}
}

// constrained changes the pods of the deployment that was added last.
func constrained(change func(*site, *corev1.PodSpec)) part {
	return func(s *site) { change(s, &s.workloads[len(s.workloads)-1].(*appsv1.Deployment).Spec.Template.Spec) }
}

func selectsFirstNode(s *site, spec *corev1.PodSpec) {
	spec.NodeSelector[corev1.LabelHostname] = s.node()
}

// requiresNodes gives pods an affinity for the site's nodes with those endings.
func requiresNodes(endings ...string) func(*site, *corev1.PodSpec) {
	return func(s *site, spec *corev1.PodSpec) {
		requirement := corev1.NodeSelectorRequirement{Key: corev1.LabelHostname, Operator: corev1.NodeSelectorOpIn}
		for _, ending := range endings {
			requirement.Values = append(requirement.Values, s.name+ending)
		}
		spec.Affinity = &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{
			NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchExpressions: []corev1.NodeSelectorRequirement{requirement}}},
		}}}
	}
}

func toleratesSite(_ *site, spec *corev1.PodSpec) {
	spec.Tolerations = []corev1.Toleration{{Key: siteLabel, Operator: corev1.TolerationOpExists}}
}

// taintedSpare keeps the pods that do not tolerate the site off its second node.
func taintedSpare(s *site) { s.taintedSpare = true }

// volumes gives each pod of the StatefulSet that was added last a bound volume that only the nodes with a label can use.
// The value of the label is the site's name and an ending.
func volumes(key, ending string) part {
	return func(s *site) {
		set := s.workloads[len(s.workloads)-1].(*appsv1.StatefulSet)
		for i := range *set.Spec.Replicas {
			name := fmt.Sprint("data-db-", i)
			pv := fixture.Volume(s.name, name, key, s.name+ending)
			spec := corev1.PersistentVolumeClaimSpec{AccessModes: pv.Spec.AccessModes, Resources: corev1.VolumeResourceRequirements{Requests: pv.Spec.Capacity}}
			set.Spec.VolumeClaimTemplates = []corev1.PersistentVolumeClaim{{ObjectMeta: metav1.ObjectMeta{Name: "data"}, Spec: spec}}
			spec.VolumeName = pv.Name
			s.storage = append(s.storage, pv, &corev1.PersistentVolumeClaim{
				ObjectMeta: metav1.ObjectMeta{Namespace: s.name, Name: name, Annotations: map[string]string{"pv.kubernetes.io/bind-completed": "yes"}},
				Spec:       spec,
				Status:     corev1.PersistentVolumeClaimStatus{Phase: corev1.ClaimBound},
			})
		}
	}
}

// zoneLabel stands for the topology label of a storage driver.
const zoneLabel = "disks.example.com/zone"

// zoneOfFirstNode puts only the first node in a zone that is named after the site.
func zoneOfFirstNode(s *site) {
	s.nodeOptions[0] = append(s.nodeOptions[0], fixture.Label(zoneLabel, s.name))
}

func requestsMemory(amount string) func(*site, *corev1.PodSpec) {
	return func(_ *site, spec *corev1.PodSpec) {
		spec.Containers[0].Resources.Requests = corev1.ResourceList{corev1.ResourceMemory: resource.MustParse(amount)}
	}
}

// memory sets the allocatable memory of the two nodes.
func memory(first, spare string) part {
	return func(s *site) {
		for i, amount := range []string{first, spare} {
			s.nodeOptions[i] = append(s.nodeOptions[i], fixture.Allocatable(corev1.ResourceMemory, amount))
		}
	}
}

// unavailableWebhook intercepts the creation of the site's pods that have the label part=name. Its Service does not exist.
func unavailableWebhook(name string) part {
	return func(s *site) {
		c := fixture.New(current, fixture.Injector(false, func(hook *admissionv1.MutatingWebhook) {
			hook.NamespaceSelector = selecting(corev1.LabelMetadataName, s.name)
			hook.ObjectSelector = selecting("part", name)
		}))
		for _, object := range c.Others {
			if configuration, found := object.(*admissionv1.MutatingWebhookConfiguration); found {
				configuration.Name = s.name
				s.webhooks = append(s.webhooks, configuration)
			}
		}
	}
}

// failing makes a workload's pods unready once they have started. Their replacements are healthy.
func failing(name string) part { return func(s *site) { s.failing = name } }

// syncFails says that the disruption controller will be unable to count the pods.
func syncFails(s *site) { s.syncFails = true }

type budgetOption func(*policyv1.PodDisruptionBudgetSpec)

// budget selects all of the site's pods, unless an option says otherwise.
func budget(name string, options ...budgetOption) part {
	return func(s *site) {
		spec := policyv1.PodDisruptionBudgetSpec{Selector: selecting("app", "web")}
		for _, option := range options {
			option(&spec)
		}
		s.budgets = append(s.budgets, &policyv1.PodDisruptionBudget{ObjectMeta: metav1.ObjectMeta{Namespace: s.name, Name: name}, Spec: spec})
	}
}

func minAvailable(value string) budgetOption {
	return func(spec *policyv1.PodDisruptionBudgetSpec) { spec.MinAvailable = new(intstr.Parse(value)) }
}

func maxUnavailable(value string) budgetOption {
	return func(spec *policyv1.PodDisruptionBudgetSpec) { spec.MaxUnavailable = new(intstr.Parse(value)) }
}

func over(selector *metav1.LabelSelector) budgetOption {
	return func(spec *policyv1.PodDisruptionBudgetSpec) { spec.Selector = selector }
}

func alwaysAllow(spec *policyv1.PodDisruptionBudgetSpec) {
	spec.UnhealthyPodEvictionPolicy = new(policyv1.AlwaysAllow)
}
