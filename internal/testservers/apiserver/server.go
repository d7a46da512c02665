// Package apiserver runs a Kubernetes API server for custom resources, and its
// etcd, inside the calling process. It is the code that serves custom resources
// in a cluster, so watches, pruning, defaulting and server-side apply are real.
//
// It serves no built-in kinds (no Namespaces, Events or Secrets) and no root
// discovery: give clients [Server.Mapper]. Any namespace name may be used.
package apiserver

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"sync"

	servertesting "k8s.io/apiextensions-apiserver/pkg/cmd/server/testing"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/cert"
)

// A Server is a running API server. It listens on loopback only.
type Server struct {
	config *rest.Config
	mapper *staticMapper

	stopOnce sync.Once
	cleanups []func()
}

// Start starts a server with no CRDs and waits until it is healthy. The caller
// must call [Server.Stop]. The server logs through klog, so Start silences klog
// for the whole process.
func Start() (*Server, error) {
	silenceLogs()
	s := &Server{mapper: newMapper()}
	if err := s.start(); err != nil {
		s.Stop()
		return nil, err
	}
	return s, nil
}

func (s *Server) start() error {
	dir, err := os.MkdirTemp("", "statusquo-apiserver-")
	if err != nil {
		return fmt.Errorf("cannot create the API server's data directory: %w", err)
	}
	s.onStop(func() { _ = os.RemoveAll(dir) })

	etcd, stopEtcd, err := StartEtcd(filepath.Join(dir, "etcd"))
	if err != nil {
		return err
	}
	s.onStop(stopEtcd)

	// An extension server insists on a core API server to delegate to. Clients
	// hold its own loopback token, so this one never has to answer.
	core := httptest.NewServer(http.NotFoundHandler())
	s.onStop(core.Close)
	kubeconfig := filepath.Join(dir, "kubeconfig")
	if err := WriteKubeconfig(kubeconfig, &rest.Config{Host: core.URL}); err != nil {
		return err
	}

	// Given no certificate, the server would keep one beside its source, in the module cache.
	certFile, keyFile := filepath.Join(dir, "tls.crt"), filepath.Join(dir, "tls.key")
	if err := writeCertificate(certFile, keyFile); err != nil {
		return fmt.Errorf("cannot create the API server's certificate: %w", err)
	}

	server, err := servertesting.StartTestServer(discard{}, nil, []string{
		"--etcd-servers=" + etcd,
		"--tls-cert-file=" + certFile,
		"--tls-private-key-file=" + keyFile,
		"--kubeconfig=" + kubeconfig,
		"--authentication-kubeconfig=" + kubeconfig,
		"--authorization-kubeconfig=" + kubeconfig,
		"--authentication-skip-lookup",
		// Without this, an open watch delays Stop by a minute.
		"--shutdown-watch-termination-grace-period=1s",
		// These need built-in kinds.
		"--enable-priority-and-fairness=false",
		"--disable-admission-plugins=NamespaceLifecycle,MutatingAdmissionWebhook,ValidatingAdmissionWebhook,MutatingAdmissionPolicy,ValidatingAdmissionPolicy",
	}, nil)
	if err != nil {
		return fmt.Errorf("cannot start the API server: %w", err)
	}
	s.onStop(server.TearDownFn)

	s.config = rest.CopyConfig(server.ClientConfig)
	s.config.QPS = -1
	s.config.ContentConfig = rest.ContentConfig{}
	return nil
}

// Config returns a new client configuration with every permission and no
// client-side rate limit.
func (s *Server) Config() *rest.Config { return rest.CopyConfig(s.config) }

// Mapper returns a RESTMapper for CRDs and for every kind that
// [Server.InstallCRDs] has installed or will install.
func (s *Server) Mapper() meta.RESTMapper { return s.mapper }

// Stop stops the server and removes its files. Later calls do nothing.
func (s *Server) Stop() {
	s.stopOnce.Do(func() {
		for _, cleanup := range slices.Backward(s.cleanups) {
			cleanup()
		}
	})
}

func (s *Server) onStop(cleanup func()) { s.cleanups = append(s.cleanups, cleanup) }

func writeCertificate(certFile, keyFile string) error {
	certPEM, keyPEM, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	if err != nil {
		return err
	}
	return errors.Join(os.WriteFile(certFile, certPEM, 0o600), os.WriteFile(keyFile, keyPEM, 0o600))
}

// discard drops StartTestServer's progress notes. Failures come back as its error.
type discard struct{}

func (discard) Logf(string, ...any)   {}
func (discard) Errorf(string, ...any) {}
func (discard) Fatalf(string, ...any) {}
