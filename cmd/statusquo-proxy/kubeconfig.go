package main

import (
	"errors"
	"os"
	"path/filepath"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// kubeconfig returns all that a client needs to get in.
func (c *credentials) kubeconfig(namespace string) clientcmdapi.Config {
	const name = "statusquo-proxy"
	return clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{name: {Server: "https://" + c.address(), CertificateAuthorityData: c.authority()}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: {Token: c.Token}},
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
	if err := replaceFile(path, data, ownerOnly); err != nil {
		return nil, err
	}
	info, err := os.Stat(path)
	return &kubeconfigFile{path, info}, err
}

// remove keeps a script that waits for the file from finding a dead proxy's. It
// leaves the file of a later run alone.
func (f *kubeconfigFile) remove() {
	if isFile(f.path, f.info) {
		_ = os.Remove(f.path) // Nothing is left to serve the token in it.
	}
}

func isFile(path string, info os.FileInfo) bool {
	current, err := os.Stat(path)
	return err == nil && os.SameFile(current, info)
}
