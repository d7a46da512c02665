package main

import (
	"context"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// The values of the flag -bug.
const (
	// restamp puts the present time into status, and the event of that write starts the next pass.
	restamp = "restamp"
	// requeue asks for the next pass after a millisecond, where a minute was meant.
	requeue = "requeue"
)

const syncedCondition = "example.com/Synced"

func (c controller) stamp(ctx context.Context, deployment *appsv1.Deployment) error {
	conditions := slices.DeleteFunc(deployment.Status.Conditions, func(c appsv1.DeploymentCondition) bool { return c.Type == syncedCondition })
	deployment.Status.Conditions = append(conditions, appsv1.DeploymentCondition{
		Type:    syncedCondition,
		Status:  corev1.ConditionTrue,
		Reason:  "Synced",
		Message: "Last synced at " + time.Now().UTC().Format(time.RFC3339Nano),
	})
	_, err := c.clientset.AppsV1().Deployments(deployment.Namespace).UpdateStatus(ctx, deployment, metav1.UpdateOptions{})
	return err
}
