package apiserver

import (
	"sync"
	_ "unsafe" // For go:linkname.

	"github.com/go-logr/logr"
	"go.uber.org/zap"
	"k8s.io/klog/v2"
)

// The server's etcd client prints a warning for each request that a caller
// cancels. Its logger has no setter, and ETCD_CLIENT_DEBUG cannot raise its level.
//
//go:linkname etcdClientLogger k8s.io/apiserver/pkg/storage/storagebackend/factory.etcd3ClientLogger
var etcdClientLogger *zap.Logger

// Once, because both loggers are globals that must not be set while a server runs.
var silenceLogs = sync.OnceFunc(func() {
	klog.SetLogger(logr.Discard())
	etcdClientLogger = zap.NewNop()
})
