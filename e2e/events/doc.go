// Package events tests the folding of Events on a kube-apiserver, beside a manager that is not wrapped.
package events
