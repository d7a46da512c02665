package site

import (
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	appsv1ac "k8s.io/client-go/applyconfigurations/apps/v1"
	corev1ac "k8s.io/client-go/applyconfigurations/core/v1"
	metav1ac "k8s.io/client-go/applyconfigurations/meta/v1"
	networkingv1ac "k8s.io/client-go/applyconfigurations/networking/v1"
)

const port = 80

func owner(site *corev1.ConfigMap) *metav1ac.OwnerReferenceApplyConfiguration {
	return metav1ac.OwnerReference().WithAPIVersion("v1").WithKind("ConfigMap").
		WithName(site.Name).WithUID(site.UID).WithController(true)
}

func podLabels(site *corev1.ConfigMap) map[string]string { return map[string]string{Label: site.Name} }

// deployment leaves replicas out, for an autoscaler to own.
func deployment(site *corev1.ConfigMap) *appsv1ac.DeploymentApplyConfiguration {
	server := corev1ac.Container().WithName("server").WithImage(site.Data["image"]).
		WithPorts(corev1ac.ContainerPort().WithContainerPort(port))
	return appsv1ac.Deployment(site.Name, site.Namespace).WithOwnerReferences(owner(site)).
		WithSpec(appsv1ac.DeploymentSpec().
			WithSelector(metav1ac.LabelSelector().WithMatchLabels(podLabels(site))).
			WithTemplate(corev1ac.PodTemplateSpec().WithLabels(podLabels(site)).
				WithSpec(corev1ac.PodSpec().WithContainers(server))))
}

func service(site *corev1.ConfigMap) *corev1ac.ServiceApplyConfiguration {
	return corev1ac.Service(site.Name, site.Namespace).WithOwnerReferences(owner(site)).
		WithSpec(corev1ac.ServiceSpec().WithSelector(podLabels(site)).WithPorts(corev1ac.ServicePort().WithPort(port)))
}

func ingress(site *corev1.ConfigMap) *networkingv1ac.IngressApplyConfiguration {
	backend := networkingv1ac.IngressBackend().WithService(networkingv1ac.IngressServiceBackend().
		WithName(site.Name).WithPort(networkingv1ac.ServiceBackendPort().WithNumber(port)))
	root := networkingv1ac.HTTPIngressPath().WithPath("/").WithPathType(networkingv1.PathTypePrefix).WithBackend(backend)
	return networkingv1ac.Ingress(site.Name, site.Namespace).WithOwnerReferences(owner(site)).
		WithSpec(networkingv1ac.IngressSpec().WithRules(networkingv1ac.IngressRule().
			WithHost(site.Data["host"]).WithHTTP(networkingv1ac.HTTPIngressRuleValue().WithPaths(root))))
}
