// Package dependents tests package dependent, and the example operator, on a full
// kube-apiserver. All its tests need the build tag "cluster".
package dependents
