package main

import (
	"cmp"
	"crypto/rand"
	"crypto/tls"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"time"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	certutil "k8s.io/client-go/util/cert"
)

const loopback = "127.0.0.1"

// credentials are made for one run. The private key never leaves memory.
type credentials struct {
	token       string
	certificate tls.Certificate
}

func newCredentials() (*credentials, error) {
	const outlastsAnyRun = 20 * 365 * 24 * time.Hour
	chain, key, err := certutil.GenerateSelfSignedCertKeyWithOptions(certutil.SelfSignedCertKeyOptions{Host: loopback, MaxAge: outlastsAnyRun})
	if err != nil {
		return nil, fmt.Errorf("cannot make a certificate: %w", err)
	}
	certificate, err := tls.X509KeyPair(chain, key)
	return &credentials{token: rand.Text(), certificate: certificate}, err
}

// kubeconfig returns all that a client needs to get in.
func (c *credentials) kubeconfig(address net.Addr, namespace string) clientcmdapi.Config {
	const name = "statusquo-proxy"
	chain := c.certificate.Certificate
	authority := pem.EncodeToMemory(&pem.Block{Type: certutil.CertificateBlockType, Bytes: chain[len(chain)-1]})
	return clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{name: {Server: "https://" + address.String(), CertificateAuthorityData: authority}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: {Token: c.token}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name, Namespace: namespace}},
		CurrentContext: name,
	}
}

// A kubeconfigFile is one that this run has written.
type kubeconfigFile struct {
	// path is absolute, since the command may change its directory.
	path string
	info os.FileInfo
}

// writeKubeconfig makes the file appear whole, with mode 0600. It replaces none of sources.
func writeKubeconfig(path string, config clientcmdapi.Config, sources []string) (*kubeconfigFile, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
		return nil, errors.New("it exists, and is not a regular file")
	}
	for _, source := range sources {
		if info, err := os.Stat(source); err == nil && isFile(path, info) {
			return nil, errors.New("the proxy reads its own credentials from that file; choose another")
		}
	}
	data, err := clientcmd.Write(config)
	if err != nil {
		return nil, err
	}
	temp, err := os.CreateTemp(filepath.Dir(path), ".statusquo-proxy-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.Remove(temp.Name()) }()
	_, writeErr := temp.Write(data)
	info, statErr := temp.Stat()
	if err := cmp.Or(writeErr, statErr, temp.Close()); err != nil {
		return nil, err
	}
	return &kubeconfigFile{path, info}, os.Rename(temp.Name(), path)
}

// remove keeps a script that waits for the file from finding a dead proxy's. It
// leaves the file of a later run alone.
func (f *kubeconfigFile) remove() {
	if isFile(f.path, f.info) {
		_ = os.Remove(f.path) // The token in it no longer opens anything.
	}
}

func isFile(path string, info os.FileInfo) bool {
	current, err := os.Stat(path)
	return err == nil && os.SameFile(current, info)
}
