package main

import (
	"cmp"
	"crypto/rand"
	"crypto/tls"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	certutil "k8s.io/client-go/util/cert"
)

const loopback = "127.0.0.1"

// serviceNames are the names that some clients use in a Pod, whatever its environment says.
var serviceNames = []string{"kubernetes", "kubernetes.default", "kubernetes.default.svc", "kubernetes.default.svc.cluster.local"}

// credentials are all that must stay the same for a controller to go on after the proxy
// has restarted. Clients read their configuration once.
type credentials struct {
	Port  int    `json:"port"`
	Token string `json:"token"`
	// Chain and Key are in PEM. The chain ends in its authority, whose own key is thrown away.
	Chain []byte `json:"chain"`
	Key   []byte `json:"key"`

	certificate tls.Certificate
}

func newCredentials() (*credentials, error) {
	const outlastsAnyPod = 20 * 365 * 24 * time.Hour
	chain, key, err := certutil.GenerateSelfSignedCertKeyWithOptions(certutil.SelfSignedCertKeyOptions{
		Host:         loopback,
		AlternateDNS: append([]string{"localhost"}, serviceNames...),
		MaxAge:       outlastsAnyPod,
	})
	if err != nil {
		return nil, fmt.Errorf("cannot make a certificate: %w", err)
	}
	c := &credentials{Token: rand.Text(), Chain: chain, Key: key}
	return c, c.parse()
}

func (c *credentials) parse() (err error) {
	if c.Token == "" {
		return errors.New("the token is empty")
	}
	c.certificate, err = tls.X509KeyPair(c.Chain, c.Key)
	return err
}

// authority returns the certificate that clients must trust, in PEM.
func (c *credentials) authority() []byte {
	chain := c.certificate.Certificate
	return pem.EncodeToMemory(&pem.Block{Type: certutil.CertificateBlockType, Bytes: chain[len(chain)-1]})
}

func (c *credentials) address() string {
	return net.JoinHostPort(loopback, strconv.Itoa(c.Port))
}

// tokenIn reports whether the token in dir is c's, and whether there is one at all.
func (c *credentials) tokenIn(dir string) (isOwn, exists bool) {
	token, err := os.ReadFile(filepath.Join(dir, corev1.ServiceAccountTokenKey))
	return string(token) == c.Token, err == nil || errors.Is(err, fs.ErrPermission)
}

// A credentialsDir has the files of a service account, for the controller to mount.
type credentialsDir struct {
	// path is absolute, or empty if credentials last for one run only.
	path string
	// isShared lets every user read the directory's files.
	isShared bool
}

// keyFile lies beside the directory, so that the controller can mount all of that.
func (d credentialsDir) keyFile() string { return d.path + ".key" }

// load returns the credentials of the last run, or new ones.
func (d credentialsDir) load() (*credentials, error) {
	if d.path == "" {
		return newCredentials()
	}
	data, err := os.ReadFile(d.keyFile())
	if errors.Is(err, fs.ErrNotExist) {
		return newCredentials()
	}
	if err != nil {
		return nil, fmt.Errorf("--credentials-dir: %w", err)
	}
	c := &credentials{}
	if err := json.Unmarshal(data, c); err != nil || c.parse() != nil {
		// The error is left out, since it may quote the file.
		return nil, fmt.Errorf("--credentials-dir: %s is damaged, or is not the proxy's; remove it and the directory, and restart the controller", d.keyFile())
	}
	return c, nil
}

// save writes the key file first, so that the directory never holds a token that the next run lacks.
func (d credentialsDir) save(c *credentials, namespace string) error {
	if d.path == "" {
		return nil
	}
	// Either this is a real service account, or the key is lost and a running controller would be locked out.
	if isOwn, exists := c.tokenIn(d.path); exists && !isOwn {
		return fmt.Errorf("%s holds a token that is not from %s; choose an empty directory whose parent outlasts a restart", d.path, d.keyFile())
	}
	fileMode := fs.FileMode(ownerOnly)
	if d.isShared {
		fileMode = 0o644
	}
	if err := os.MkdirAll(d.path, 0o755); err != nil {
		return err
	}
	secrets, err := json.Marshal(c)
	if err != nil {
		return err
	}
	if err := replaceFile(d.keyFile(), secrets, ownerOnly); err != nil {
		return fmt.Errorf("cannot keep the private key beside the directory: %w", err)
	}
	return cmp.Or(
		replaceFile(filepath.Join(d.path, corev1.ServiceAccountRootCAKey), c.authority(), fileMode),
		replaceFile(filepath.Join(d.path, corev1.ServiceAccountNamespaceKey), []byte(namespace), fileMode),
		replaceFile(filepath.Join(d.path, corev1.ServiceAccountTokenKey), []byte(c.Token), fileMode),
	)
}

const ownerOnly = 0o600

// replaceFile makes the file appear whole.
func replaceFile(path string, data []byte, mode fs.FileMode) error {
	temp, err := os.CreateTemp(filepath.Dir(path), ".statusquo-proxy-")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(temp.Name()) }()
	_, writeErr := temp.Write(data)
	if err := cmp.Or(writeErr, temp.Chmod(mode), temp.Close()); err != nil {
		return err
	}
	return os.Rename(temp.Name(), path)
}
